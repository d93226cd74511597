/* Choosing one build of each framework. Every build is judged once against each constraint, so that
 * a search with some of them waived runs no rule again. */
#pragma once

#include "plan/candidate.h"
#include "plan/input.h"

typedef enum { ON_PYTHON, ON_PLATFORM, ON_REQUEST, ON_INDEX, ON_GPU } ConstraintKind;

typedef struct {
    ConstraintKind kind;
    size_t which; /* of the input's requests, or of the solver's GPUs */
} Constraint;

typedef VEC(Constraint) Constraints;

typedef struct {
    Candidate candidate;
    Constraints breaks;
    StrList cautions; /* it runs, but not well */
    Version driver;   /* the lowest that serves, where some site's does not */
    bool pins_libraries, takes_any_minor;
} JudgedBuild;

typedef VEC(JudgedBuild) JudgedBuilds;

typedef struct {
    const PlanInput *input;
    VEC(Gpu) gpus; /* one of each compute capability at the sites */
    VEC(JudgedBuilds) frameworks;
} Solver;

typedef struct {
    Constraints waived;
    bool takes_cautions;
    bool any_driver;
    Version driver; /* else the highest that may be asked for; unknown: none may */
    bool only_confirmed;
    bool only_pypi; /* what plain pip gives */
} Terms;

/* A build of each of the solver's frameworks. */
typedef VEC(const JudgedBuild *) Solution;

Solver solver_create(const PlanInput *input, PackageSource source);
/* The newest builds that meet the terms and can share an environment; empty where there are none.
 */
Solution solver_solve(const Solver *solver, Terms terms);
/* The releases of the first framework whose builds on PyPI meet the terms, as a specifier; NULL
 * where they are not several. */
const char *solver_range(const Solver *solver, Terms terms);
/* The lowest driver that serves, where the host's does not or is not known; else unknown. */
Version driver_wanted(Knowledge *knowledge, const Candidate *candidate, const Host *host);

Constraint request_constraint(const PlanInput *input, const PackageRequest *request);
bool constraints_contain(Constraints list, Constraint constraint);
bool constraints_have_kind(Constraints list, ConstraintKind kind);
