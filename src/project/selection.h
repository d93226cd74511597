/* The one set of packages that a question about a project's file comes down to. */
#pragma once

#include "project/listing.h"
#include "project/project.h"

typedef struct {
    Listing listing;
    ListedPackages packages; /* one for each name, with all that the file says of it */
    VersionFact python;      /* the oldest that it is for; unknown where nothing tells */
    bool one_python;         /* it is for that one alone */
} Selection;

/* With `prefers_lock`, a pyproject.toml gives way to an up-to-date lock beside it. What is left
 * aside goes to the source's gaps. Returns NULL, or what is wrong and where. */
const char *selection_make(const RecipeSource *source, ProjectQuestion question,
                           const Platform *platform, bool prefers_lock, Selection *selection);

/* NULL where there is none. */
const Listed *listed_find(ListedPackages packages, const char *name, bool conda);
/* The framework of data/releases.tsv that the package is, or NULL. */
const char *listed_framework(Knowledge *knowledge, const Listed *listed);
/* The one release that it can be, with its tag; or NULL. */
const char *listed_release(Arena *arena, const Listed *listed);
/* Whether a lock has a wheel of it for Linux on x86-64, that Python and that glibc. The last two
 * may be unknown. */
bool listed_has_wheel(Arena *arena, const Listed *listed, Version python, Version glibc);
bool listed_allows(Arena *arena, const Listed *listed, const char *release);
