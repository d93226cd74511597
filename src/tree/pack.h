/* Images and packages as trees. They are recognised by content, and nothing is written to disk. */
#pragma once

#include "base/variables.h"
#include "tree/tree.h"

typedef enum {
    PACK_NONE,
    PACK_SIF, /* or the older .simg */
    PACK_SQUASHFS,
    PACK_OCI,  /* or `docker save` */
    PACK_ROOT, /* a root file system, as a folder or a tar archive */
    PACK_WHEEL,
    PACK_CONDA,
} PackKind;

typedef struct {
    const char *path;
    Progress progress;
    /* Sees each file of a compressed tar archive as it passes, which is the one cheap moment to
     * read it. Returns how many bytes from its start are to stay in memory. */
    size_t (*preview)(void *context, const char *path, File *file);
    void *context;
} PackRequest;

typedef struct {
    PackKind kind;
    Tree *tree;
    const char *top;     /* of a package's files in `tree`: its own path. "/" for an image */
    Variables variables; /* of an OCI configuration */
    StrList command;     /* its Entrypoint, then its Cmd */
    const char *folder;  /* its WorkingDir, or NULL */
    const char *user;    /* its User, or NULL */
    bool has_others;     /* it holds further images ... */
    bool has_rivals;     /* ... of which one may be meant just as well */
    Unpacking unpacking; /* damage may show, and set its `problem`, at any later read */
} Pack;

/* NULL where the path is neither an image nor a package. Look at `unpacking.problem` first. */
Pack *pack_open(Arena *arena, const PackRequest *request);
/* Tells the progress that no more will be read. */
void pack_finish(Pack *pack);
