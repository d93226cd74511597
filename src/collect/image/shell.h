/* What an image does as it starts, followed through the text of its scripts and never run. A step
 * is understood, or known to be harmless, or stated. */
#pragma once

#include "collect/collector.h"

enum { MOST_VARIABLES = 512 };

/* A shell, or a process that one starts. A copy is a child process. */
typedef struct Shell {
    /* Follows a program's start, which may read a script in its turn. */
    void (*start)(struct Shell child, StrList words);
    Collector *collector;
    size_t *words_left;
    struct Launch *launch;
    const char *path; /* of the script, or what else holds the commands */
    const char *folder;
    Variables values;
    StrList exported, functions;
    int depth;      /* of scripts and commands that start each other */
    bool uncertain; /* the present statement may not run */
    bool trusted;   /* the script is a tool's own, so what cannot be followed in it is harmless */
} Shell;

void shell_state_gap(Shell *shell, const char *what);
Variables shell_exported(const Shell *shell);
/* `word` is NAME or NAME=VALUE. */
void shell_assign(Shell *shell, const char *word, bool export);
/* `name` is that of a conda environment, or any environment's folder. False where there is none. */
bool shell_activate(Shell *shell, const char *name);
void shell_read_text(Shell *shell, const char *text, StrList arguments);
void shell_read_file(Shell *shell, const char *path, StrList arguments);

static inline StrList words_from(StrList words, size_t first) {
    size_t count = first < words.count ? words.count - first : 0;
    return count ? (StrList){words.items + first, count, count} : (StrList){0};
}
