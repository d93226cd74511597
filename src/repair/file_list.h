/* A list of paths in an environment with what each was, and the file that holds it. */
#pragma once

#include "repair/environment.h"

typedef enum { WAS_ABSENT = '-', WAS_FOLDER = 'd', WAS_FILE = 'f' /* or link */ } Was;

typedef struct {
    const char *path; /* relative to the prefix */
    Was was;
    unsigned mode;
    uint64_t size, inode;
    int64_t modified;
    uint64_t number; /* under which a file is kept */
} ListedFile;

typedef struct {
    bool whole;              /* it names all that the environment held */
    VEC(ListedFile) entries; /* a folder comes before what is in it */
} FileList;

/* Whether it is below the prefix, and has no `.`, `..` or empty part. */
bool is_plain_path(Arena *arena, const char *path);
/* Both return NULL, or what went wrong. The file is whole or absent, even after a crash. */
const char *file_list_write(Arena *arena, const char *path, FileList list);
const char *file_list_read(const Environment *environment, const char *path, FileList *list);
