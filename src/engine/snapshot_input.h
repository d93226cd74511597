/* Snapshots from files and pipes. */
#pragma once

#include "facts/snapshot.h"

/* Whether `path` is "-", or names an open pipe as `<(...)` does. It may be NULL. */
bool is_piped(const char *path);
/* Whether `path` is a file that is to be read as a snapshot. It may be NULL. */
bool is_snapshot_file(const char *path);
/* "-" is standard input. Returns NULL, or why the input cannot be used. */
const char *snapshot_load(Arena *arena, const char *path, Snapshot *snapshot);
