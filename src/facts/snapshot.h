/* The facts as one line of versioned JSON, which every later release must read
 * (docs/snapshots.md). */
#pragma once

#include "facts/redact.h"

#define SNAPSHOT_KEY "whycuda_snapshot"

enum { SNAPSHOT_FORMAT = 1, LARGEST_SNAPSHOT = 16 << 20 };

typedef struct {
    const char *written_by; /* whycuda's version */
    const char *name;       /* of the node; may be NULL */
    bool redacted;
    bool target_named;   /* false: the target is whatever Python was active */
    Gaps host_unchecked; /* the gaps that concern the machine; `facts` has the rest */
    Facts facts;
} Snapshot;

/* `redactor` may be NULL. */
const char *snapshot_write(Arena *arena, const Snapshot *snapshot, Redactor *redactor);
/* Each takes NUL-terminated text, and returns NULL or what is wrong, worded to follow the input's
 * name. Other text may surround the snapshot. Facts that snapshot_read() accepts are safe for the
 * rules. */
const char *snapshot_size_problem(Arena *arena, const char *text, size_t length);
const char *snapshot_read(Arena *arena, const char *text, size_t length, Snapshot *snapshot);
/* Those of the fixed list that a snapshot may hold. */
Variables snapshot_variables(Arena *arena, Variables variables);
