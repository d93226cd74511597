/* The state that loader.c and search.c share. */
#pragma once

#include "base/map.h"
#include "loader/cache.h"
#include "loader/hardware.h"
#include "loader/loader.h"

struct Process {
    Arena *arena;
    Tree *tree;
    Summaries *summaries;
    unsigned machine; /* of the first sound file; 0 before that */
    const Load *program;
    Loads loads;
    StrList mapped;
    Map by_name;
    Places library_path, defaults;
    LoaderCache cache;
    bool cache_read;
    Map cached;        /* a name to the StrList of what the cache has for it */
    Hardware hardware; /* read when first needed */
    Map subfolders;    /* a folder to the StrList of those that are tried for it */
};

/* Replaces $ORIGIN, $LIB and $PLATFORM, and makes the path absolute. */
const char *search_expand(Process *process, const char *path, const Load *owner);
/* The folders of an RPATH, a RUNPATH or LD_LIBRARY_PATH. */
Places search_parse(Process *process, const char *list, Route route, const Load *owner);
/* The files that `name` may be in one folder of a search path, in the order that they are tried.
 * Of those that the cache lists, the loader tries only the first. */
Places search_files(Process *process, Place folder, const char *name, const Load *caller);
