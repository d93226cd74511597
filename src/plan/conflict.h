/* Why no plan exists, and what is left to do. */
#pragma once

#include "plan/solver.h"

/* Two GPUs of one site that no driver serves together. The summary is NULL where there are none. */
Conflict conflict_of_gpus(const Order *order);
/* Where a build without CUDA is asked for, or a wheel for another Python or platform; else empty.
 */
Conflict conflict_of_requirements(const Market *market);
/* For a market in which no choice meets every constraint. */
Conflict conflict_of_market(const Market *market);
/* "Python 3.7 or 3.8": those that all of a basket is built for. NULL where there is none. */
const char *basket_pythons(Arena *arena, Basket basket);
