/* PCRE2 patterns apart from any document, for checking tables and reading typed values. */
#pragma once

#include "base/str.h"

/* NULL, or why the pattern does not compile. */
const char *pattern_problem(Arena *arena, const char *pattern);
/* Whether the pattern, which must compile, matches all of the text. */
bool pattern_covers(const char *pattern, const char *text);

typedef struct Pattern Pattern;

/* Ignores case, and takes ^ and $ at every line. It must compile, and lives in the arena. */
const Pattern *pattern_compile(Arena *arena, const char *pattern);

enum { PATTERN_GROUPS = 4 };

/* The length of the match that starts at `offset`, or 0. The first groups go to `groups`, with ""
 * for those that took no part. */
size_t pattern_at(Arena *arena, const Pattern *pattern, const char *text, size_t offset,
                  const char *groups[PATTERN_GROUPS]);
