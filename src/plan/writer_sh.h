/* Steps as the commands of a POSIX shell. */
#pragma once

#include "rules/steps.h"

StrList write_sh(Arena *arena, FixSteps steps);
/* Quotes each word. */
const char *sh_command(Arena *arena, StrList words);

/* The parts that the files of images share with it. */

/* The commands of one step. `in_build`: they run as root, and nobody is there to answer. */
StrList sh_commands(Arena *arena, const FixStep *step, bool in_build);
/* NAME=VALUE, for a step that sets a variable or adds to one. */
const char *sh_assignment(Arena *arena, const FixStep *step);
/* The command that sets $site, where the step's folders need it; else NULL. */
const char *sh_site_query(Arena *arena, const FixStep *step);
/* One word for each of the step's values. */
StrList sh_values(Arena *arena, const FixStep *step);
