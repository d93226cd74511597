/* A shell script as statements of expanded words. Nothing is run. */
#pragma once

#include "base/variables.h"

/* Stands in a word for what only a shell could work out. */
#define OPAQUE "`"

typedef struct {
    Arena *arena;
    const char *at;
    StrList arguments;   /* what "$@" stands for */
    size_t *words_left;  /* reading stops where this reaches 0 */
    const char *heredoc; /* the delimiter of data that starts on the next line */
    bool guarded;        /* the next statement runs only if a test allows it */
} Script;

typedef struct {
    StrList words;   /* without redirections */
    StrList outputs; /* what it is redirected to */
    bool guarded;
} Statement;

/* The next statement, which may be empty. */
Statement script_next(Script *script, Variables values);
bool is_one_of(const char *word, const char *words);

/* Counts other work as so many words. */
static inline void script_charge(size_t *words_left, size_t words) {
    *words_left -= words < *words_left ? words : *words_left;
}

static inline bool is_opaque(const char *word) {
    return str_contains(word, OPAQUE);
}
