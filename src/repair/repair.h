/* `whycuda fix`: the only part of the program that changes an environment. docs/fix.md says what it
 * promises. */
#pragma once

#include "engine/engine.h"
#include "repair/dialogue.h"

typedef struct {
    CheckRequest check;
    Variables variables;
    Dialogue *dialogue;
    bool dry_run;
} RepairRequest;

/* Each returns NULL, or why the request cannot be met. */
const char *repair_mend(Arena *arena, const RepairRequest *request, bool *error_left);
const char *repair_undo(Arena *arena, const RepairRequest *request);
