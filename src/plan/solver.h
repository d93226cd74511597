/* Choosing one build of each component. Every build is judged once against each constraint, so that
 * a search under any subset of the constraints is a matter of masks. */
#pragma once

#include "plan/plan.h"

#include <stdint.h>

/* A set of constraints: the Python, the platform, each wish, the indexes, then each kind of GPU. */
typedef uint64_t Constraints;

enum { BIT_PYTHON, BIT_PLATFORM, BIT_FIRST_WISH, BIT_INDEX = 11, BIT_FIRST_GPU, BIT_COUNT = 64 };

#define CONSTRAINT(bit) ((Constraints)1 << (bit))
#define ALL_CONSTRAINTS (~(Constraints)0)

typedef struct {
    Candidate candidate;
    Constraints breaks;
    StrList cautions; /* it runs, but not well */
    Version driver;   /* the lowest that serves, where some site's does not */
} Offer;

typedef VEC(Offer) Offers;

typedef struct {
    const Order *order;
    VEC(Gpu) gpus; /* one of each compute capability at the sites */
    VEC(Offers) components;
} Market;

typedef struct {
    Constraints constraints;
    bool takes_cautions;
    bool any_driver;
    Version driver; /* else the highest that may be asked for; unknown: none may */
    bool only_confirmed;
} Terms;

typedef VEC(const Offer *) Basket;

Market market_open(const Order *order, Supply supply);
/* The newest builds that meet the terms and can share an environment; empty where there are none.
 */
Basket market_choose(const Market *market, Terms terms);
/* The lowest driver that serves, where the host's does not or is not known; else unknown. */
Version driver_wanted(Knowledge *knowledge, const Candidate *candidate, const Host *host);
