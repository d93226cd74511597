/* What to install, so that a set of packages runs on a set of machines. */
#pragma once

#include "plan/candidate.h"
#include "plan/indexes.h"

typedef struct {
    Arena *arena;
    Knowledge *knowledge;
    Wishes wishes;    /* with torch among them, if a companion is */
    Sites sites;      /* at least one */
    Python python;    /* the environment that the commands are for */
    Target installed; /* its packages, by name and release */
    TorchSource source;
} Order;

/* A driver that must be installed first. */
typedef struct {
    StrList sites; /* their names; empty where there is only one */
    Version lowest;
    Fix fix;
    Fix instead; /* what spares the change, where its summary is set */
} DriverStep;

typedef struct {
    Candidates set; /* one for each component */
    Version driver; /* the lowest that serves; unknown where the present one does */
    VEC(DriverStep) steps;
    FixSteps install;
    StrList commands; /* `install`, written for the first site's shell */
    StrList notes;
} Plan;

/* Constraints that no released build meets together, although any fewer can be met. */
typedef struct {
    StrList constraints;
    const char *summary; /* NULL where there is a plan */
    VEC(Fix) fixes;
} Conflict;

typedef struct {
    VEC(Plan) plans; /* best first */
    Conflict conflict;
} Plans;

/* Returns NULL, or why the tables cannot answer. */
const char *plans_make(const Order *order, Plans *plans);
