/* As much of the shell as tells which commands a build step runs. Nothing is executed. */
#pragma once

#include "base/variables.h"

/* Stands in a word for a value that cannot be known. A variable's name follows it. */
#define UNKNOWN_MARK "\x01"

typedef struct {
    const char *text;
    int line;
} Word;

typedef VEC(Word) Words;

typedef struct {
    Words words;
    Words substitutions; /* the scripts of $(...), which run first */
    Word here;           /* the text of a here-document or here-string */
    Word input;          /* the file after < */
    Words outputs;       /* the files after > and >> */
    bool appends;
    bool piped;       /* it reads what the command before it writes */
    bool conditional; /* it may not run, or may fail without harm */
    int subshells;    /* the parentheses around it */
} ShellCommand;

/* Start with `{arena, text, line}`. */
typedef struct {
    Arena *arena;
    const char *at;
    int line;
    int depth;               /* of if, case, loops and functions */
    int braces, function;    /* open braces, and their number inside a function's body */
    int subshells;           /* open parentheses */
    bool guarded;            /* by a test or an alternative earlier in the list */
    bool piping;             /* into the next command */
    bool at_pattern;         /* of a case */
    const char *data_resume; /* the end of the here-documents that follow this line */
} Shell;

/* The next simple command, expanded. False at the end. */
bool shell_next(Shell *shell, Variables variables, ShellCommand *command);
/* Words as ENV, ARG and COPY take them: quoted and expanded, but with no operators or splitting. */
Words shell_words(Arena *arena, const char *text, int line, Variables variables);
/* Expands variables and nothing else. `$$` is a dollar sign. */
const char *shell_expand(Arena *arena, const char *text, Variables variables);
/* NAME= and a value that cannot be known. */
const char *unknown_assignment(Arena *arena, const char *name);
/* The delimiter of the here-document that `text`, which follows a `<<`, opens; or NULL. */
const char *heredoc_delimiter(Arena *arena, const char *text);
/* Moves past the line that holds the delimiter alone, and counts the lines. */
const char *heredoc_skip(const char *text, const char *delimiter, int *line);

static inline bool is_unknown(const char *text) {
    return str_contains(text, UNKNOWN_MARK);
}

/* Whether the text matches one of several patterns of str_matches(), which spaces separate. */
bool matches_any(const char *text, const char *patterns);

Words words_after(Words words, size_t count);
/* The place of the first word that matches_any(), or the count. */
size_t words_find(Words words, const char *patterns);
/* NULL beyond the last. */
const char *words_text(Words words, size_t place);
const char *words_join(Arena *arena, Words words);
