/* Which versions a requirement allows (PEP 440): ">=2.1,!=2.2.*,<3". */
#pragma once

#include "base/truth.h"
#include "packaging/pep440.h"

typedef enum {
    CLAUSE_IDENTICAL, /* === */
    CLAUSE_EQUAL,
    CLAUSE_UNEQUAL,
    CLAUSE_COMPATIBLE, /* ~= */
    CLAUSE_AT_MOST,
    CLAUSE_AT_LEAST,
    CLAUSE_BELOW,
    CLAUSE_ABOVE,
} ClauseKind;

typedef struct {
    ClauseKind kind;
    const char *text;     /* what follows the operator, as written */
    PackageVersion bound; /* has no numbers where === is followed by something else */
    bool wildcard;
} Clause;

/* An empty one allows everything. */
typedef VEC(Clause) Specifier;

enum { MOST_CLAUSES = 200 };

/* Returns NULL, or what is wrong, in which case the specifier is empty. NULL reads as "". */
const char *specifier_parse(Arena *arena, const char *text, Specifier *specifier);
/* For a constraint that is only evidence: one that cannot be read allows everything. */
Specifier specifier_read(Arena *arena, const char *text);
/* Without spaces, in the order of writing. */
const char *specifier_text(Arena *arena, Specifier specifier);

/* A pre-release counts like any other version, as it does for pip once it is installed. */
bool specifier_contains(Arena *arena, Specifier specifier, const PackageVersion *version);
/* Whether it names a pre-release, which makes pip consider those. */
bool specifier_invites_prereleases(Specifier specifier);
/* For a version of which only the first numbers are known: YES where every 2.4.x is allowed, NO
 * where none is, and UNKNOWN where the rest decides or `series` is unknown. */
Truth specifier_series(Arena *arena, Specifier specifier, Version series);

/* The clause that names one version, or with a wildcard one series; or NULL. */
const Clause *specifier_pin(Specifier specifier);
/* The numbers below which nothing is allowed; unknown where there is no such bound. */
Version specifier_floor(Specifier specifier);
