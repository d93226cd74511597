/* The files that an installer is about to change, kept under a second name so that they can be put
 * back without a network, an installer or free space.
 *
 * `folder` holds a list of paths, each with what was there. Nothing in it is ever run, and a path
 * that leaves the environment, by its spelling or through a link, is never acted on. Functions
 * that return text give NULL, or what went wrong. */
#pragma once

#include "base/map.h"
#include "repair/environment.h"

/* What the installer may change. Paths are relative to the prefix. */
typedef struct {
    bool everything;
    StrList paths;
    StrList overwritten; /* those that it may write into, so that a second name is not enough */
} Reach;

typedef enum {
    KEPT_NOTHING,
    KEPT_OPEN,    /* a change or its undoing has begun, and is not known to have ended */
    KEPT_SETTLED, /* it has ended, and the list is of what it changed */
} KeptState;

KeptState kept_state(const Environment *environment, const char *folder);
const char *kept_open(const Environment *environment, const char *folder, Reach reach);
/* Lets go of all that the installer has left alone. */
const char *kept_settle(const Environment *environment, const char *folder);
/* Adds the files that have been written since it was settled, and that restoring would destroy.
 * Those in `seen` are passed over, and all that it changed are added to that. */
const char *kept_later_work(const Environment *environment, const char *folder, Map *seen,
                            StrList *paths);
/* It may be repeated after a failure or a kill. Once it succeeds, nothing is kept. */
const char *kept_restore(const Environment *environment, const char *folder);
/* Ends the state at once, so that the folder can be removed at leisure. */
const char *kept_forget(const Environment *environment, const char *folder);
