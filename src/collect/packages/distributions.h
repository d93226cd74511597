/* The distributions that are installed in an environment, from their metadata. */
#pragma once

#include "collect/collector.h"

/* Those of Python, in the order of sys.path. Reads folder names only. */
Packages distributions_list(Collector *collector, const Python *python);
/* Fills in the target's packages, conda's too, with what they require and their native files. */
void distributions_find(Collector *collector, Target *target);
/* Adds what they require, conda's packages, and the files that no RECORD lists or that are gone. */
void distributions_complete(Collector *collector, const Host *host, Target *target);
