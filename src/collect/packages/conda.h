/* The packages of a conda environment, from conda-meta/NAME-VERSION-BUILD.json. */
#pragma once

#include "collect/collector.h"

/* Adds them to the target. One that holds a Python distribution completes that one's facts. */
void conda_collect(Collector *collector, Target *target);
/* The lowest version that a conda package of `prefix` asks of another; unknown for none. */
VersionFact conda_lowest_dependency(Collector *collector, const char *prefix, const char *package,
                                    const char *dependency);
/* Has its records read ahead. */
void conda_announce(Collector *collector, const Target *target);
