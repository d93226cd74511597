/* The first look at the target, which mending and undoing share. */
#pragma once

#include "repair/environment.h"
#include "repair/repair.h"

extern const char no_one_to_ask[];

/* Returns NULL, or why the target is nothing on this machine that could be changed. */
const char *examine(Arena *arena, const RepairRequest *request, Diagnosis *diagnosis,
                    Environment *environment);
