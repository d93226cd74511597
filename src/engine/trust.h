/* Whose code the probe may load. A target may be a stranger's download, and loading a library runs
 * its constructors. */
#pragma once

#include "collect/collector.h"

/* Whether the target is what `python` would start, so that its code is the user's own. The
 * environment of the working directory's project is not: a `cd` must not be enough. */
bool is_active_environment(Collector collector, const Target *target);
/* The variables, less each entry that would lead the loader into the target or into the working
 * directory. */
Variables variables_outside(const Collector *collector, const Target *target, Variables variables);
/* A target that holds only the libcuda which any program would load with those variables. */
Target system_driver_of(Collector collector, const Facts *facts);
