/* /etc/ld.so.cache, in the old, the new and the combined format (glibc's dl-cache.h). */
#pragma once

#include "base/cursor.h"
#include "tree/tree.h"

typedef struct {
    Cursor data;
    uint64_t entries, entry_size, count; /* where they start, their size and their number */
    uint64_t strings;                    /* what their string offsets count from */
    /* Where there is no cache, or it will be made anew: the folders of ld.so.conf. */
    StrList configured;
} LoaderCache;

const LoaderCache *loader_cache_read(Arena *arena, Tree *tree);
/* The paths listed for a SONAME and an e_machine (0: any 64-bit one), in the cache's order, those
 * for particular processors included. */
StrList loader_cache_lookup(Arena *arena, Tree *tree, const LoaderCache *cache, const char *name,
                            unsigned machine);
