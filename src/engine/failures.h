/* Reads that failed through no fault of the file: a bad disk, a lost mount, no descriptor left.
 * Collectors take a file that they cannot read for one that is absent, so the engine must say it.
 */
#pragma once

#include "facts/fact.h"
#include "tree/tree.h"

/* Adds a gap if a read has failed since the machine was opened. */
void failures_state(Arena *arena, Gaps *gaps);
/* Ends a round of reading from the tree, and returns NULL or why `name` gets no answer. `refusal`
 * is the collector's, which may only be what a failure made it believe. */
const char *failures_refusal(Arena *arena, Tree *tree, const char *name, const char *refusal);
