/* Summarising files on a second thread, while the first does other work. It only saves time: asking
 * for a summary gives the same with it or without. */
#pragma once

#include "binary/summary.h"

typedef struct {
    const char *path;
    unsigned parts;
    const CodeQuestion *question; /* with PART_CODE; NULL walks all */
} ReadJob;

typedef VEC(ReadJob) ReadJobs;
typedef struct ReadAhead ReadAhead;

/* NULL where a thread would not pay, or cannot read the tree. */
ReadAhead *read_ahead_start(Arena *arena, Tree *tree, Summaries *summaries, ReadJobs jobs);
/* Takes a share of the jobs that are left, and waits for the rest. Accepts NULL. */
void read_ahead_finish(ReadAhead *ahead);
