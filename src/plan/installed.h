/* What the installed packages mean for a requirement that a fix is to install. A requirement is a
 * name and a constraint, pip's or conda's. */
#pragma once

#include "plan/planner.h"

const char *requirement_name(Arena *arena, const char *requirement);
const char *requirement_specifier(const char *requirement);
/* The newest release that it allows, which an installer takes. NULL where nothing bounds that. */
const char *requirement_release(Arena *arena, const char *requirement);

/* With what the installed packages require of the same package, unless it names one release. */
const char *within_requirements(const Planner *planner, const char *requirement);
/* Whether an installer would be content with that package. */
bool meets_requirement(Arena *arena, const Package *package, const char *requirement);
/* The first package that requires that one and is not among `leaving`; or NULL. */
const Package *required_by(const Planner *planner, const char *name, StrList leaving);

typedef VEC(const Package *) PackageList;

/* The packages that accept the present release of `name` and not `release`, and then those that
 * constrain these in turn. */
PackageList holders_against(const Planner *planner, const char *name, const char *release);
/* As overwritten_by_wheel(), where the environment does not start without that component. */
const Component *needed_and_overwritten(const Planner *planner, const Finding *finding,
                                        const char *wheel);
/* The wheels for another CUDA that install the same files as this one. */
PackageList rival_wheels_of(const Planner *planner, const Package *wheel);
