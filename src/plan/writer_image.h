/* Steps as lines of the file that an image is built from. */
#pragma once

#include "rules/steps.h"

StrList write_dockerfile(Arena *arena, FixSteps steps);
StrList write_apptainer(Arena *arena, FixSteps steps);
