/* The variables on which an answer depends. */
#pragma once

#include "collect/collector.h"

/* Whether the variable chooses GPUs, libraries or modules. PATH, which only chooses the program,
 * is not among them. */
bool variable_decides(const char *name);
/* States each such variable that a shell script seems to change, without following the script. */
void state_settings_in(Collector *collector, const char *path, const char *why);
/* States the variables that are set, bear on the target, and are beyond the rules. */
void state_unmodelled_settings(Collector *collector, const Target *target);
