/* What a person asks to have installed, of the packages that the tables cover. */
#pragma once

#include "facts/host.h"
#include "packaging/specifier.h"
#include "packaging/variant.h"
#include "packaging/wheel.h"

typedef struct {
    const char *name;    /* a component as data/releases.tsv calls it, or a companion of torch */
    Specifier specifier; /* without tags */
    Variant variant;     /* that it names, as torch==2.1.0+cu118 and cupy-cuda12x do */
    const char *text;    /* as it was written; of a wheel, the file's name */
    const Wheel *wheel;  /* where it names one file */
    const char *url;     /* of that file, if it can be put in a command */
    bool from_pypi;      /* it names the build that PyPI has */
} Wish;

typedef VEC(Wish) Wishes;

/* A machine that a plan must serve. */
typedef struct {
    const char *name; /* NULL where it is the only one */
    Host host;
    Version python; /* major.minor */
} Site;

typedef VEC(Site) Sites;

/* In characters, of all that is asked of one package. Every build is tried against it. */
enum { LONGEST_WISH = 4096 };

/* Adds a wish, or narrows the one for the same package. Returns NULL, or what is wrong. */
const char *wishes_merge(Arena *arena, Wishes *wishes, Wish wish);
const Wish *wishes_find(Wishes wishes, const char *name);
bool wish_is_companion(const Wish *wish);
/* Whether it is for torch or a companion. */
bool wish_is_of_torch(const Wish *wish);
/* Whether one of those says which build it is to be, by a tag or a wheel. */
bool wishes_name_torch_build(Wishes wishes);
const char *wish_too_long(Arena *arena, const char *name);

/* The name of a wish for the distribution, or NULL where the tables do not cover it. */
const char *wish_name_of(Arena *arena, const char *name);
/* The error for a distribution that they do not cover. */
const char *wish_unknown(Arena *arena, const char *name);
/* torch first, then the other components, in the order in which they get their way. */
StrList component_names(Arena *arena);
/* The packages that are compiled against torch. */
StrList companion_names(Arena *arena);
