/* What a change of packages would do to the others in the environment. */
#pragma once

#include "plan/candidate.h"
#include "plan/planner.h"

/* The packages that would not go with the candidate once it has replaced `present`: they require
 * another release of it, or are compiled against its present release or CUDA. Its companions and
 * its own parts move with it, and are not among them. */
StrList stranded_by_build(const Planner *planner, const Component *present,
                          const Candidate *candidate);
/* "NAME requires numpy>=2", for the first installed package that does not accept that release of
 * `package`; or NULL. */
const char *broken_requirement(const Planner *planner, const char *package, const char *release);
/* Where `wheel` would write over the files of its build for another CUDA, and a component other
 * than the finding's loads those: that component. Else NULL. */
const Component *overwritten_by_wheel(const Planner *planner, const Finding *finding,
                                      const char *wheel);
