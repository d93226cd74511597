/* Whether enough was understood for finding no fault to mean that there is none. */
#pragma once

#include "facts/facts.h"

/* Finding nothing means "ok" only where a GPU and a driver were seen, and the target was read. */
bool is_conclusive(const Facts *facts, bool named_target);
/* Adds the gaps that follow from the facts as a whole. */
void state_what_is_unknown(Arena *arena, Facts *facts);
