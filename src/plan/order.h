/* A remedy's packages, as what an installer must be told for them to really arrive. */
#pragma once

#include "plan/installed.h"

typedef struct {
    StrList removed;
    StrList forced;    /* over what is there, and without their dependencies */
    StrList resolved;  /* as usual */
    StrList notes;     /* clauses on what else it does */
    bool moves_others; /* the resolver is to find releases of them, which may not exist */
    bool strands;      /* it breaks a requirement, as a note says */
} Order;

/* `requirements` are the remedy's, within what the GPU allows. */
Order order_of(const Planner *planner, const Finding *finding, const Remedy *remedy,
               StrList requirements);
