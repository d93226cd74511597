/* Where a rule had nothing to go on, and so kept silent. */
#pragma once

#include "facts/facts.h"

/* Adds a decisive gap for each question about a build, a GPU and the driver that the facts and the
 * tables cannot answer, and that the probe did not settle. */
void state_what_is_unjudged(Arena *arena, Knowledge *knowledge, Facts *facts);
