/* From bytes as people paste or save them to clean lines, in bounded memory. */
#pragma once

#include "facts/snapshot.h"
#include "tree/bytes.h"

typedef struct {
    uint64_t number;  /* in the input, from 1 */
    const char *text; /* UTF-8 without control characters; never empty */
} Line;

typedef VEC(Line) Lines;

typedef struct {
    Lines lines;
    bool abridged; /* the input was long, so only the lines that may matter were kept */
    bool damaged;  /* its compressed data broke off, so the end of the text is missing */
    /* A snapshot is no prose, so none of it is among the lines. At most one of these is set. */
    const Snapshot *snapshot;
    const char *snapshot_problem; /* in words that continue the input's name */
} Intake;

/* Returns NULL, or why the input is no text, in words that continue its name: "is empty". */
const char *intake_read(Arena *arena, ReadBytes read, void *source, Intake *intake);
