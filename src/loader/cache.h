/* /etc/ld.so.cache, in the old, the new and the combined format (glibc's dl-cache.h). */
#pragma once

#include "base/map.h"
#include "tree/tree.h"

typedef struct {
    Map by_name;
    /* Where there is no cache, or it will be made anew: the folders of ld.so.conf. */
    StrList configured;
} LoaderCache;

const LoaderCache *loader_cache_read(Arena *arena, Tree *tree);
/* The paths listed for a SONAME and an e_machine (0: any 64-bit one), in the cache's order, those
 * for particular processors included. */
StrList loader_cache_lookup(Arena *arena, Tree *tree, const LoaderCache *cache, const char *name,
                            unsigned machine);
