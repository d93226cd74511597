#include "packaging/specifier.h"

#include <string.h>

/* In the order of ClauseKind, in which none comes after one that it starts with. */
static const char *const operators[] = {"===", "==", "!=", "~=", "<=", ">=", "<", ">"};

static const char *read_bound(Arena *arena, Clause *clause) {
    PackageVersion *bound = &clause->bound;
    if (!*clause->text)
        return "a version is missing";
    const char *rest = pep440_scan(arena, clause->text, bound);
    if (clause->kind == CLAUSE_IDENTICAL) {
        if (!rest || *rest)
            bound->numbers.count = 0;
        return strpbrk(clause->text, " \t;)") ? "=== takes one word" : NULL;
    }
    bool equality = clause->kind == CLAUSE_EQUAL || clause->kind == CLAUSE_UNEQUAL;
    clause->wildcard = str_equal(rest, ".*");
    if (!rest || (*rest && !clause->wildcard))
        return str_format(arena,
                          "its version, '%s', is not that of a release, such as 2.4.1 or 2.5.0rc1",
                          clause->text);
    if (clause->wildcard &&
        (!equality || pep440_is_prerelease(bound) || bound->post != NO_NUMBER || bound->local))
        return "its version is not that of a release: .* goes only with == or !=, after numbers";
    if (bound->local && !equality)
        return "a tag such as +cu126 goes only with == or !=";
    if (clause->kind == CLAUSE_COMPATIBLE && bound->numbers.count < 2)
        return "~= needs a version of two parts or more";
    return NULL;
}

static const char *read_clause(Arena *arena, const char *text, Clause *clause) {
    for (size_t i = 0; i < ARRAY_COUNT(operators); i++)
        if (str_starts(text, operators[i])) {
            *clause = (Clause){(ClauseKind)i, str_trim(arena, text + strlen(operators[i]))};
            return read_bound(arena, clause);
        }
    return "a version must follow one of ==, !=, ~=, <, <=, > and >=";
}

const char *specifier_parse(Arena *arena, const char *text, Specifier *specifier) {
    *specifier = (Specifier){0};
    if (text && str_count(text, ',') >= MOST_CLAUSES)
        return str_format(arena, "it has more comparisons than the limit of %d", MOST_CLAUSES);
    Specifier read = {0};
    StrList clauses = str_split(arena, text, ",");
    FOR_EACH (written, clauses) {
        const char *clause = str_trim(arena, *written);
        if (!*clause && written == &clauses.items[clauses.count - 1])
            break;
        const char *problem = read_clause(arena, clause, VEC_ADD(arena, read));
        if (problem)
            return problem;
    }
    *specifier = read;
    return NULL;
}

Specifier specifier_read(Arena *arena, const char *text) {
    Specifier specifier;
    specifier_parse(arena, text, &specifier);
    return specifier;
}

const char *specifier_text(Arena *arena, Specifier specifier) {
    Buffer text = {arena};
    FOR_EACH (clause, specifier)
        buffer_format(&text, "%s%s%s", text.length ? "," : "", operators[clause->kind],
                      clause->text);
    return buffer_text(&text);
}

/* <2.0 leaves out 2.0rc1, unless the bound is itself a pre-release. */
static bool is_below(const PackageVersion *version, PackageVersion bound) {
    if (!pep440_is_prerelease(&bound))
        bound.dev = 0;
    return pep440_compare(version, &bound) < 0;
}

/* >2.0 leaves out 2.0.post1, unless the bound is itself a post-release or a development one. */
static bool is_above(PackageVersion version, const PackageVersion *bound) {
    if (bound->post == NO_NUMBER && bound->dev == NO_NUMBER && version.post != NO_NUMBER)
        version.post = version.dev = NO_NUMBER;
    return pep440_compare(&version, bound) > 0;
}

static bool clause_contains(Arena *arena, const Clause *clause, PackageVersion version) {
    const PackageVersion *bound = &clause->bound;
    if (clause->kind == CLAUSE_IDENTICAL)
        return str_equal(pep440_text(arena, &version), str_lower(arena, clause->text));
    if (!bound->local)
        version.local = NULL;
    int order = clause->wildcard ? pep440_compare_numbers(&version, bound, bound->numbers.count)
                                 : pep440_compare(&version, bound);
    switch (clause->kind) {
    case CLAUSE_UNEQUAL:
        return order != 0;
    case CLAUSE_COMPATIBLE:
        return order >= 0 && !pep440_compare_numbers(&version, bound, bound->numbers.count - 1);
    case CLAUSE_AT_MOST:
        return order <= 0;
    case CLAUSE_AT_LEAST:
        return order >= 0;
    case CLAUSE_BELOW:
        return is_below(&version, *bound);
    case CLAUSE_ABOVE:
        return is_above(version, bound);
    default:
        return order == 0;
    }
}

bool specifier_contains(Arena *arena, Specifier specifier, const PackageVersion *version) {
    FOR_EACH (clause, specifier)
        if (!clause_contains(arena, clause, *version))
            return false;
    return true;
}

bool specifier_invites_prereleases(Specifier specifier) {
    FOR_EACH (clause, specifier)
        if (clause->kind != CLAUSE_UNEQUAL && clause->bound.numbers.count &&
            pep440_is_prerelease(&clause->bound))
            return true;
    return false;
}

/* The final release whose numbers are those of `version`, with `step` added at `position`. */
static PackageVersion stepped(Arena *arena, const PackageVersion *version, size_t position,
                              int64_t step) {
    PackageVersion result = pep440_of(arena, (Version){0});
    for (size_t i = 0; i <= position; i++)
        VEC_PUSH(arena, result.numbers,
                 (i < version->numbers.count ? version->numbers.items[i] : 0) +
                     (i == position ? step : 0));
    return result;
}

/* The answer changes only at a bound, so the ends of the series, each bound in it and what comes
 * just after each stand for all of it. */
Truth specifier_series(Arena *arena, Specifier specifier, Version series) {
    if (!version_known(series))
        return specifier.count ? UNKNOWN : YES;
    size_t known = (size_t)series.count;
    PackageVersion first = pep440_of(arena, series);
    VEC(PackageVersion) samples = {0};
    VEC_PUSH(arena, samples, first);
    VEC_PUSH(arena, samples, stepped(arena, &first, known, INT64_MAX));
    FOR_EACH (clause, specifier) {
        size_t count = clause->bound.numbers.count;
        if (!count || pep440_compare_numbers(&clause->bound, &first, known))
            continue;
        if (pep440_compare(&clause->bound, &first) >= 0)
            VEC_PUSH(arena, samples, clause->bound);
        VEC_PUSH(arena, samples, stepped(arena, &clause->bound, count + known, 1));
        if (count > known)
            VEC_PUSH(arena, samples, stepped(arena, &clause->bound, count - 1, 1));
    }
    size_t allowed = 0;
    FOR_EACH (sample, samples)
        allowed += specifier_contains(arena, specifier, sample);
    return !allowed ? NO : allowed == samples.count ? YES : UNKNOWN;
}

const Clause *specifier_pin(Specifier specifier) {
    const Clause *pin = NULL;
    FOR_EACH (clause, specifier)
        if ((clause->kind == CLAUSE_EQUAL || clause->kind == CLAUSE_IDENTICAL) &&
            clause->bound.numbers.count && (!pin || pin->wildcard || clause->bound.local))
            pin = clause;
    return pin;
}

Version specifier_floor(Specifier specifier) {
    const PackageVersion *highest = NULL;
    FOR_EACH (clause, specifier)
        if (clause->kind != CLAUSE_UNEQUAL && clause->kind != CLAUSE_AT_MOST &&
            clause->kind != CLAUSE_BELOW && clause->bound.numbers.count &&
            (!highest || pep440_compare(&clause->bound, highest) > 0))
            highest = &clause->bound;
    return highest ? pep440_numbers(highest) : (Version){0};
}
