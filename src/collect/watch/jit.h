/* Signs that a watched process sits in the driver's JIT compiler. The compiler's library stays
 * mapped once it has been used, so that alone shows nothing. */
#pragma once

#include "collect/watch/watch.h"

/* Start with a zeroed one. */
typedef struct {
    int64_t checked;
    uint64_t ticks, written, cache_size;
    unsigned busy_seconds; /* in a row: the compiler mapped, a core busy, and nothing written */
    unsigned growths;      /* of those seconds, the ones in which the cache grew */
} JitSigns;

/* Measures about once a second, however often it is called. `written` is the size of the command's
 * output so far. */
void jit_signs_update(JitSigns *signs, const Watch *watch, uint64_t written, int64_t now);
