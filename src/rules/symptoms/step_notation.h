/* Steps as data/advice.tsv writes them, which explains the notation. */
#pragma once

#include "rules/steps.h"

/* Empty for NULL, and where some step is malformed. */
FixSteps steps_read(Arena *arena, const char *text);
