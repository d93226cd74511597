/* The GPU packages of an environment. A framework has a reader of frameworks.h, and every other
 * package is left to discovered.h. */
#pragma once

#include "collect/packages/reader.h"

/* Adds the environment's distributions to the target, and as components its GPU packages. */
void collect_components(Collector *collector, const Host *host, Target *target);
