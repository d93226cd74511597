/* The distributions that are installed in an environment, from their metadata. */
#pragma once

#include "collect/collector.h"

/* Those of Python, in the order of sys.path. Reads folder names only. */
Packages distributions_list(Collector *collector, const Python *python);
typedef void PackageFound(void *context, const Package *package);
/* Fills in the target's packages with the files that their RECORDs list, and tells of each. */
void distributions_find(Collector *collector, Target *target, PackageFound *found, void *context);
/* Adds what they require, conda's packages, and the files that no RECORD lists or that are gone. */
void distributions_complete(Collector *collector, const Host *host, Target *target);
