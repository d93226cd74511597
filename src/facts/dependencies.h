/* Who needs whom among the installed packages, which decides how grave a fault is. */
#pragma once

#include "facts/target.h"

/* Says of each component which package requires it, and whether that can do without it. What
 * nothing requires is what the user asked for. */
void target_weigh(Arena *arena, Knowledge *knowledge, Target *target);
/* The package of that name and all that it requires, at any depth. */
StrList target_closure(Arena *arena, Knowledge *knowledge, const Target *target, const char *name);
/* Leaves only that package and what it needs, as if the user had asked for nothing else. False
 * where it is not installed. */
bool target_narrow(Arena *arena, Knowledge *knowledge, Target *target, const char *name);
