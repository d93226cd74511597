/* Why no plan exists, and what is left to do. */
#pragma once

#include "plan/solver.h"

/* Constraints that no released build meets together, although any fewer can be met. */
typedef struct {
    StrList constraints;
    const char *summary; /* NULL where there is a plan */
    VEC(Fix) fixes;
} Conflict;

/* Two GPUs of one site that no driver serves together. The summary is NULL where there are none. */
Conflict conflict_of_gpus(const PlanInput *input);
/* Where a build without CUDA is asked for, a wheel for another Python or platform, or two
 * applications; else empty. */
Conflict conflict_of_requirements(const Solver *solver);
/* Where no choice meets every constraint. */
Conflict conflict_of_constraints(const Solver *solver);
/* "Python 3.7 or 3.8": those that all of a solution is built for. NULL where there is none. */
const char *solution_pythons(Knowledge *knowledge, Solution solution);
