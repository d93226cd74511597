/* Libraries that only a message names, so that no file of the target can be tried. */
#pragma once

#include "plan/planner.h"

/* Installs NVIDIA's wheel for the remedy's library and puts it on the search path. Leaves the fix
 * as it is where the name and the facts do not settle one wheel. */
void plan_named_library(const Planner *planner, const Remedy *remedy, Fix *fix);
/* Pins the system's libcudnn7 to its build for the stack's CUDA. */
void plan_cudnn_deb(const Planner *planner, const Remedy *remedy, Fix *fix);
