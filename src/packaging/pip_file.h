/* The lines of a requirements file, as pip reads them. Opening the files that it names is the
 * caller's job. Unlike pip, it forgives a space after a backslash and a tab before an option. */
#pragma once

#include "base/variables.h"

typedef enum {
    PIP_INCLUDE,     /* -r */
    PIP_CONSTRAINTS, /* -c */
    PIP_INDEX,
    PIP_EXTRA_INDEX,
    PIP_FIND_LINKS,
    PIP_NO_INDEX,
    PIP_PRE,
    PIP_NO_BINARY,
    PIP_EDITABLE, /* becomes the line's requirement */
    PIP_HARMLESS, /* --hash, --trusted-host and others that choose no build; not listed */
} PipOptionKind;

typedef struct {
    PipOptionKind kind;
    const char *value; /* NULL where it takes none */
} PipOption;

typedef struct {
    size_t number;           /* of its first line in the file */
    const char *text;        /* joined, without its comment, and before variables are put in */
    const char *problem;     /* why pip would refuse its options; or NULL */
    const char *requirement; /* for dependency_parse_pip(); or NULL */
    bool editable;
    VEC(PipOption) options; /* none beside a requirement, where pip ignores them */
    const char *unset;      /* the first ${NAME} without a value, which stays as written; or NULL */
} PipLine;

/* Start with `{text, variables}`. The text is decoded, and has any line ends. */
typedef struct {
    const char *rest;
    Variables variables;
    size_t lines_read;
} PipFile;

/* The next line that is neither blank nor a comment. False at the end. */
bool pip_file_next(Arena *arena, PipFile *file, PipLine *line);
