/* The fix that installs another released build of a component. */
#pragma once

#include "plan/planner.h"

/* Installs the build nearest to the present one that runs well and mends the finding: the same
 * release for another CUDA if there is one, else the newest. What the other packages require counts
 * before that. For an extension, its framework changes only if it must. False where the tables have
 * none. */
bool plan_build(const Planner *planner, const Finding *finding, const Remedy *remedy, Fix *fix);
