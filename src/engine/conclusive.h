/* Whether enough was understood for finding no fault to mean that there is none. */
#pragma once

#include "engine/engine.h"

/* Finding nothing means "ok" only where a GPU and a driver were seen, and the target was read. */
bool is_conclusive(const Facts *facts, bool named_target);
/* Whether a gap could change the answer. A recipe has its own word for that, `understood`. */
bool leaves_doubt(const Facts *facts);
/* States that the driver was not called, where it was not. */
void state_what_is_unknown(Arena *arena, Facts *facts);
/* A package is not called ok on a machine that is broken, or where something was left in doubt. */
Verdict component_verdict(const Diagnosis *diagnosis, const Component *component);
