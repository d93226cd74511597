/* Cuts a typed value into the words that data/spellings.tsv knows. */
#pragma once

#include "knowledge/table.h"
#include "text/pattern.h"

typedef struct {
    const char *kind;
    const Pattern *pattern;
} Spelling;

typedef struct {
    Arena *arena;
    VEC(Spelling) spellings;
} Vocabulary;

typedef struct {
    const char *kind; /* NULL where no word is known */
    size_t length;
    const char *group[PATTERN_GROUPS];
} Term;

/* A longer value is a slip, such as a whole log. */
enum { LONGEST_TYPED = 16 << 10 };

Vocabulary vocabulary_of(Knowledge *knowledge, const char *field);
Term vocabulary_term_at(const Vocabulary *vocabulary, const char *text, size_t offset);
/* Trimmed, and with ASCII for the signs that web pages and keyboards put in its place. */
const char *plainly_typed(Arena *arena, const char *text);
