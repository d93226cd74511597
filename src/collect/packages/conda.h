/* The packages of a conda environment, from conda-meta/NAME-VERSION-BUILD.json. */
#pragma once

#include "collect/collector.h"

/* Adds them to the target. One that holds a Python distribution completes that one's facts. */
void conda_collect(Collector *collector, Target *target);
/* The lowest version that a conda package of `prefix` asks of another; unknown for none. */
VersionFact conda_lowest_dependency(Collector *collector, const char *prefix, const char *package,
                                    const char *dependency);
/* The name of the conda package of `prefix` that lists the library, or NULL. */
const char *conda_owner(Collector *collector, const char *prefix, const Library *library);
/* conda-meta/NAME-VERSION-BUILD.json gives NAME, as conda spells it. */
const char *conda_package_name(Arena *arena, const char *record);
