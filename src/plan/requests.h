/* What a person asks to have installed, of the packages that the tables cover. */
#pragma once

#include "facts/host.h"
#include "knowledge/planning.h"
#include "packaging/specifier.h"
#include "packaging/variant.h"
#include "packaging/wheel.h"

typedef struct {
    const char *name;    /* a framework as data/releases.tsv calls it, or a companion */
    Specifier specifier; /* without tags */
    Variant variant;     /* that it names, by a tag such as +cu118 or in the package's name */
    const char *text;    /* as it was written; of a wheel, the file's name */
    const Wheel *wheel;  /* where it names one file */
    const char *url;     /* of that file, if it can be put in a command */
    StrList extras;
    bool from_pypi; /* it names the build that PyPI has */
} PackageRequest;

typedef VEC(PackageRequest) PackageRequests;

/* A machine that a plan must serve. */
typedef struct {
    const char *name; /* NULL where it is the only one */
    Host host;
    Version python; /* major.minor */
} Site;

typedef VEC(Site) Sites;

/* In characters, of all that is asked of one package. Every build is tried against it. */
enum { LONGEST_REQUEST = 4096 };

/* Adds a request, or narrows the one for the same package. Returns NULL, or what is wrong. */
const char *requests_merge(Knowledge *knowledge, PackageRequests *requests, PackageRequest request);
const PackageRequest *requests_find(PackageRequests requests, const char *name);
/* Whether one for the primary framework or a companion says which build it is to be, by a tag or a
 * wheel. */
bool requests_name_build(Knowledge *knowledge, PackageRequests requests);
const char *request_too_long(Arena *arena, const char *name);

/* The name of a request for the distribution, or NULL where the tables do not cover it. */
const char *request_name_of(Knowledge *knowledge, const char *name);
/* The error for a name that is nearly one of theirs, which a stranger may have taken; or NULL. */
const char *request_misspelt(Knowledge *knowledge, const char *name);
/* Whether it allows only releases of an extension that the tables lack. */
bool request_is_beyond_tables(Knowledge *knowledge, const char *name, Specifier specifier);
