/* How the dynamic loader comes to a file. */
#pragma once

typedef enum {
    ROUTE_NONE, /* not found */
    ROUTE_PATH, /* named by its path */
    ROUTE_PRELOAD,
    ROUTE_PRELOAD_FILE,
    ROUTE_RPATH,
    ROUTE_LIBRARY_PATH,
    ROUTE_RUNPATH,
    ROUTE_CACHE,
    ROUTE_DEFAULT,
    ROUTE_MAPPED,  /* seen in the real process, where no search leads to it */
    ROUTE_MOUNTED, /* the container toolkit puts it in the way */
} Route;
