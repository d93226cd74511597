/* Steps as the commands of cmd.exe. */
#pragma once

#include "rules/steps.h"

/* Empty where some step exists only on Linux. */
StrList write_cmd(Arena *arena, FixSteps steps);
/* Quotes each word. */
const char *cmd_command(Arena *arena, StrList words);
