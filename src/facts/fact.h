/* A fact is unknown, known absent, or known, and says where it came from: a file, a variable, a
 * flag or a table. A zeroed fact is unknown. */
#pragma once

#include "base/str.h"
#include "base/truth.h"
#include "base/version.h"

typedef struct {
    Truth state;
    const char *source;
} Flag;

typedef struct {
    Version value;
    const char *source;
} VersionFact;

static inline Flag flag_of(bool value, const char *source) {
    return (Flag){value ? YES : NO, source};
}

/* Something that could not be checked. Stating it keeps silence from reading as "fine". */
typedef struct {
    const char *what;
    const char *why;
    /* Whether it could change the answer, so that finding no fault is not "ok". Unknown only in a
     * snapshot that does not say, where the facts alone decide. */
    Truth decisive;
} Gap;

typedef VEC(Gap) Gaps;

/* Each of these adds a gap unless the same one is there already. */

/* One that could change the answer. In doubt, it could. */
void gaps_add(Arena *arena, Gaps *gaps, const char *what, const char *why);
/* One that leaves "ok" standing: a further test that was not made, or something beside the
 * question. */
void gaps_add_aside(Arena *arena, Gaps *gaps, const char *what, const char *why);
/* One that exists already, as decisive as it is. */
void gaps_put(Arena *arena, Gaps *gaps, Gap gap);

bool gaps_are_decisive(Gaps gaps);
void gaps_put_decisive_first(Arena *arena, Gaps *gaps);
