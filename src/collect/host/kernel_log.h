/* The driver's messages in a kernel log. */
#pragma once

#include "facts/host.h"

/* Takes the text of dmesg, kern.log or the journal. `uptime` is in seconds, or 0 where unknown.
 * Of events that repeat, only the last is kept. */
KernelEvents kernel_events_parse(Arena *arena, const char *log, uint64_t uptime,
                                 const char *source);
