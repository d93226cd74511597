/* The versions of Python packages (PEP 440): 1!2.5.0rc1.post2.dev3+cu121. */
#pragma once

#include "base/str.h"
#include "base/version.h"

#include <stdint.h>

typedef enum { PHASE_ALPHA, PHASE_BETA, PHASE_CANDIDATE, PHASE_FINAL } Phase;

enum { NO_NUMBER = -1 };

typedef struct {
    int64_t epoch;
    VEC(int64_t) numbers;
    Phase phase;
    int64_t pre;       /* the number after a, b or rc */
    int64_t post, dev; /* or NO_NUMBER */
    const char *local; /* normalised, without the +; or NULL */
} PackageVersion;

/* False where `text` is NULL or no version. A number of over 18 digits is refused. */
bool pep440_parse(Arena *arena, const char *text, PackageVersion *version);
/* Reads the version that `text` starts with, and returns what follows it, or NULL. */
const char *pep440_scan(Arena *arena, const char *text, PackageVersion *version);
/* The final release with these numbers. */
PackageVersion pep440_of(Arena *arena, Version version);
/* The leading numbers, as the tables have them. Unknown where there is an epoch. */
Version pep440_numbers(const PackageVersion *version);
/* The normal form. */
const char *pep440_text(Arena *arena, const PackageVersion *version);

int pep440_compare(const PackageVersion *a, const PackageVersion *b);
/* Compares the epochs and the first `count` numbers, of which absent ones are zero. */
int pep440_compare_numbers(const PackageVersion *a, const PackageVersion *b, size_t count);

static inline bool pep440_is_prerelease(const PackageVersion *version) {
    return version->phase != PHASE_FINAL || version->dev != NO_NUMBER;
}
