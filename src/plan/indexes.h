/* The places in which a requirements file has pip look, and what they mean for the primary
 * framework, whose builds differ by the index. */
#pragma once

#include "knowledge/releases.h"
#include "packaging/pip_file.h"
#include "plan/requests.h"

typedef struct {
    PipOptionKind kind; /* PIP_INDEX, PIP_EXTRA_INDEX or PIP_FIND_LINKS */
    const char *text;   /* the line as it was written */
    const char *url;
    const char *unset; /* a variable in its host or path that has no value; or NULL */
} Index;

typedef struct {
    VEC(Index) all;
    bool no_index;    /* only --find-links counts */
    bool prereleases; /* --pre */
} Indexes;

/* A zeroed one leaves the plan a free choice. */
typedef struct {
    const char *text;    /* the lines that bind it */
    const char *package; /* that they bind */
    VEC(Version) cudas;  /* of the builds that they hold */
    bool exclusive;      /* pip takes no other CUDA build */
    bool outranks;       /* it takes theirs of any release that they have */
    VariantKind other;   /* VARIANT_CPU or the like, where that is what it takes */
} IndexPolicy;

/* Takes any option but those that name a file. What the plan will leave aside goes to `remarks`.
 * Returns NULL, or what is wrong. */
const char *indexes_add(Arena *arena, Indexes *indexes, const PipLine *line, PipOption option,
                        Gaps *remarks);
/* Returns NULL, or why the tables cannot tell what pip would take. */
const char *indexes_resolve(Knowledge *knowledge, const Indexes *indexes, PackageRequests requests,
                            IndexPolicy *policy, Gaps *remarks);

bool policy_holds(const IndexPolicy *policy, const Build *build);
/* Whether pip could end up with this build of the release; `builds` are all of its package's. */
bool policy_allows(const IndexPolicy *policy, Builds builds, const Build *build, Version release);
