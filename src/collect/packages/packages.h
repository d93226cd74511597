/* The distributions installed in a Python environment, from their metadata folders. */
#pragma once

#include "collect/collector.h"

typedef struct {
    const char *name; /* normalised */
    const char *release;
    const char *site;
    const char *metadata; /* the .dist-info or .egg-info */
} Distribution;

typedef VEC(Distribution) Distributions;

/* In the order of sys.path. Reads folder names only. */
Distributions distributions_list(Collector *collector, const Python *python);
/* The first whose name matches the pattern and that lies in `site` (NULL: anywhere); or NULL. */
const Distribution *distributions_find(Distributions all, const char *pattern, const char *site);
/* A file of the metadata folder, or NULL. */
const char *distribution_file(Collector *collector, const Distribution *distribution,
                              const char *name);

/* Adds to the target, once, the facts of a distribution. */
void packages_add(Collector *collector, const Distribution *distribution, Target *target);
/* Adds those that matter to CUDA by their names. */
void packages_add_relevant(Collector *collector, Distributions all, Target *target);
/* Names the installed package that lists a library, for one that is missing or corrupt. */
void packages_find_owner(Collector *collector, const Target *target, Library *library);
/* The lowest version that a conda package of `prefix` asks of another; unknown for none. */
VersionFact conda_lowest_dependency(Collector *collector, const char *prefix, const char *package,
                                    const char *dependency);
