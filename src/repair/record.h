/* The record of the last `whycuda fix` that changed an environment. Each fix that it carried out is
 * a round, numbered from 1, with the packages before it, its changes and the kept files.
 *
 * The lock must be held for all that writes. Functions that return text give NULL, or what went
 * wrong. */
#pragma once

#include "repair/inventory.h"
#include "repair/kept.h"

size_t record_rounds(const Environment *environment);
/* Whether a change or its undoing was cut short. */
bool record_is_unfinished(const Environment *environment);
/* Those of all rounds, in order. */
const char *record_changes(const Environment *environment, Changes *changes);
/* The files that have been written since, and that restoring would destroy. Where a change was cut
 * short, they cannot be told from its own. */
const char *record_later_work(const Environment *environment, StrList *paths);

/* Adds a round. All of it is on the disk when this returns. */
const char *record_begin(const Environment *environment, Inventory before, Changes changes,
                         Reach reach);
/* The installer has ended well. */
const char *record_settle(const Environment *environment);
/* Takes back all rounds after the first `staying`. */
const char *record_restore(const Environment *environment, size_t staying);
const char *record_discard(const Environment *environment);
