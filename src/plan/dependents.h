/* What a change of packages would do to the others in the environment. */
#pragma once

#include "plan/candidate.h"
#include "plan/planner.h"

/* The packages that would not go with a build, as they are. */
typedef struct {
    StrList
        holders; /* they require another release, and the installer can look for one of theirs */
    StrList stranded; /* they are compiled against the present one, or have no other release */
} Dependents;

/* Of the candidate, once it has replaced `present`. What moves with it is not among them. */
Dependents dependents_of_build(const Planner *planner, const Component *present,
                               const Candidate *candidate);
/* How an installer is asked for any release of it: with the extras that others need, since those
 * may hold a pin. */
const char *any_release_of(Arena *arena, const Package *package);
/* Whether it is a companion or a part of the candidate, or comes and goes with one. */
bool moves_with(Knowledge *knowledge, const Candidate *candidate, const char *package);
/* "NAME requires numpy>=2", for the first installed package that does not accept that release of
 * `package`; or NULL. */
const char *broken_requirement(const Planner *planner, const char *package, const char *release);
/* Where `wheel` would write over the files of its build for another CUDA, and a component other
 * than the finding's loads those: that component. Else NULL. */
const Component *overwritten_by_wheel(const Planner *planner, const Finding *finding,
                                      const char *wheel);
