/* What a plan is asked for, and for which machines. */
#pragma once

#include "facts/target.h"
#include "plan/indexes.h"

typedef struct {
    Arena *arena;
    Knowledge *knowledge;
    PackageRequests requests; /* with the primary framework among them, if a companion is */
    Sites sites;              /* at least one */
    Python python;            /* the environment that the commands are for */
    Target installed;         /* its packages, by name and release */
    IndexPolicy policy;
    StrList passed;       /* requirements of packages that the tables lack */
    bool only_constrains; /* nothing else was asked for, so the builds are only their bounds */
} PlanInput;
