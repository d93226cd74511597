/* What one requirement, as pip writes it, asks of a plan. */
#pragma once

#include "plan/wishes.h"

typedef enum {
    ASKED_NOTHING,   /* its marker does not hold */
    ASKED_WISH,      /* a package of the tables */
    ASKED_OTHER,     /* any other package */
    ASKED_GPU_OTHER, /* one that is known to pin, replace or be built against those of the tables */
    ASKED_PROJECT,   /* a folder, archive or repository that does not tell its name */
} AskedKind;

typedef struct {
    AskedKind kind;
    const char *package; /* the distribution's name; for a project, where it is */
    Wish wish;
    bool assumes_latest_patch; /* of Python, which its marker asks about */
} Asked;

/* The marker must come out the same at every site. Returns NULL, or what is wrong. */
const char *asked_read(Arena *arena, const char *requirement, Sites sites, Asked *asked);
