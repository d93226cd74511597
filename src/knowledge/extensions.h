/* The releases on PyPI of packages that are built against the primary framework, each for its own
 * CUDA and GPUs (data/extensions.tsv). */
#pragma once

#include "knowledge/planning.h"
#include "knowledge/releases.h"
#include "packaging/specifier.h"

typedef struct {
    const char *package, *release;
    PackageVersion version;
    Version numbers;   /* of that */
    const char *needs; /* of the framework, as pip writes a constraint */
    Specifier framework;
    Version floor;      /* the earliest release that it accepts; may be unknown */
    Version pinned;     /* the release or the series to which that holds it; may be unknown */
    VEC(Version) cudas; /* one, or those of its binaries; none where any will do */
    bool from_source;
    StrList platforms, pythons;
    Version glibc;
    ArchList archs; /* empty where it has no GPU code */
    StrList pins;   /* NAME==RELEASE, of other packages in the tables */
} Extension;

typedef VEC(Extension) Extensions;

/* Oldest first; none for a package that the table lacks. */
Extensions extensions_of(Knowledge *knowledge, const char *package);
/* The first row of that release, whatever its local tag; or NULL. */
const Extension *extension_release(Knowledge *knowledge, const char *package, const char *release);
bool extension_accepts(Arena *arena, const Extension *extension, Version framework);
/* True where the Python is unknown. */
bool extension_has_python(const Extension *extension, Version python);
/* The release that it insists on of another package, or NULL. */
const char *extension_pin(const Extension *extension, const char *package);
/* The package that it needs and only the framework's index has; or NULL. */
const char *extension_index_needs(Knowledge *knowledge, const Extension *extension);
