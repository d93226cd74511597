/* What is installed, as the installers' own records have it. */
#pragma once

#include "repair/environment.h"

typedef struct {
    const char *name, *release;
    const char *metadata; /* its .dist-info or .egg-info, or its file in conda-meta */
    bool conda;           /* it is that file; a Python package of conda's has both kinds */
    bool outside; /* it lies elsewhere on sys.path: in the user's or the system's packages */
} Installed;

/* Wheels in the order of sys.path, then conda's packages. */
typedef VEC(Installed) Inventory;

Inventory inventory_of(const Environment *environment);
Inventory inventory_of_site(const Environment *environment, const char *site);
/* The first of that name and kind, or NULL. */
const Installed *inventory_find(Inventory inventory, const char *name, bool conda);

/* A file of a wheel's metadata, or NULL. */
const char *installed_file(const Environment *environment, const Installed *package,
                           const char *name);
/* "pip", "uv", "conda"; NULL where it does not say. */
const char *installed_by(const Environment *environment, const Installed *package);
/* The absolute paths of its files. None where nothing lists them. */
StrList installed_paths(const Environment *environment, const Installed *package);

typedef struct {
    const char *url;   /* without secrets; NULL for an index, which pip and uv do not name */
    const char *local; /* why no installer could bring it back, as "is a local build"; or NULL */
} Origin;

Origin installed_origin(const Environment *environment, const Installed *package);

typedef struct {
    const char *name;
    const char *from, *to; /* releases; NULL where it is absent */
    bool conda;
} Change;

typedef VEC(Change) Changes;

void changes_show(Dialogue *dialogue, const char *lead, Changes changes);
