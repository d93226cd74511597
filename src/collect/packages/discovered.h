/* A GPU package is found by its binaries, whether or not any table names it. */
#pragma once

#include "collect/packages/survey.h"

/* Adds the package to the target's components, if it has to do with the GPU. */
void discover_package(Environment *environment, Package *package);
/* The major version of numpy that the component's own modules were built against, where numpy 2
 * is installed and so that matters. */
void discover_numpy_abi(Collector *collector, const Target *target, Component *component);
/* Has the files that discover_package() will read of it read ahead. */
void discover_ahead(const Environment *environment, const Package *package);
