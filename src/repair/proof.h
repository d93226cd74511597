/* Whether the check after a change is better than the one before. */
#pragma once

#include "engine/engine.h"

/* Why the change did not do what it was made for, as a clause; or NULL. */
const char *proof_of_no_gain(Arena *arena, const Diagnosis *before, const Finding *fault,
                             const Fix *fix, const Diagnosis *after);
/* An error that the change may have brought; or NULL. */
const Finding *proof_of_harm(Arena *arena, const Diagnosis *before, const Diagnosis *after);
