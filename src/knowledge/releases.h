/* The GPU builds that each framework has released (data/releases.tsv). */
#pragma once

#include "base/gpu_code.h"
#include "knowledge/table.h"

typedef struct {
    const char *package;
    Version first, last; /* the releases that the row covers; major.minor covers its patches */
    Version cuda, cudnn;
    StrList platforms, channels, pythons;
    ArchList archs;   /* empty where unknown */
    bool unconfirmed; /* partly from memory or hearsay, and never read from the build itself */
} Build;

typedef VEC(Build) Builds;

/* Oldest first. */
Builds builds_of(Knowledge *knowledge, const char *package);
/* Each is true where the question's side is unknown. */
bool build_is_release(const Build *build, Version version);
bool build_has_python(const Build *build, Version python);
/* From the cells `sass` and `ptx`. */
ArchList archs_of_row(Arena *arena, const Row *row);
/* Whether a table's "A", "A-B" or "A-" (A and later) holds the version. */
bool range_holds(const char *range, Version version);

typedef struct {
    const char *release;
    bool open_ended; /* it goes with every later torch too */
} CompanionRelease;

typedef VEC(CompanionRelease) CompanionReleases;

/* The releases of a companion that go with a torch, oldest first. */
CompanionReleases companions_for(Knowledge *knowledge, const char *package, Version torch);
/* The newest release of a companion of torch (data/companions.tsv) that goes with it, or NULL. */
const char *companion_for(Knowledge *knowledge, const char *package, Version torch);
/* The torch that a release of a companion or an extension needs, as a specifier; NULL where it is
 * not listed. */
const char *companion_needs(Knowledge *knowledge, const char *package, const char *release);
