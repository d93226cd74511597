/* What a stored snapshot holds in a form that the facts no longer have. */
#pragma once

#include "facts/snapshot.h"

/* Makes a component of each package that was stored as extensions of a framework. */
void snapshot_migrate_extensions(Arena *arena, Target *target);
/* Gives gaps their topic and libraries their route, where only the words for those were stored. */
void snapshot_migrate_wording(Snapshot *snapshot);
