/* The file from which a tool manages an environment. The tool's next sync would undo a change that
 * is made to the environment alone. */
#pragma once

#include "base/str.h"
#include "base/version.h"

/* MANAGER_PYLOCK is whichever tool wrote a pylock.toml, from a file that the lock does not name. */
typedef enum {
    MANAGER_NONE,
    MANAGER_UV,
    MANAGER_POETRY,
    MANAGER_PIXI,
    MANAGER_CONDA,
    MANAGER_PYLOCK,
} Manager;

/* A list of requirements in the file. Zeroed, it is the main one. */
typedef struct {
    const char *member; /* of a uv workspace */
    const char *extra;
    const char *group;    /* a dependency group, or a feature of pixi's */
    const char *platform; /* a target of pixi's */
} ProjectSection;

/* What another package asks of one. */
typedef struct {
    const char *by;
    const char *specifier; /* may be empty */
} Demand;

/* A package that the file names, or that bears on CUDA and is required by one that it names. */
typedef struct {
    const char *name;
    const char *release; /* that is installed or locked; or NULL */
    bool conda;
    bool declared;          /* the file names it ... */
    bool has_source;        /* ... and says where it is to come from ... */
    bool has_marker;        /* ... or on which platforms */
    ProjectSection section; /* that names it, or the package that brings it */
    const char *chooses;    /* the package of conda's whose build it is there to choose; or NULL */
    VEC(Demand) demands;    /* of other packages than the project's own */
    StrList extras;         /* that the file asks of it */
} ProjectPackage;

typedef struct {
    Manager manager;         /* MANAGER_NONE where no file is known to manage the environment */
    const char *file;        /* to be edited: pyproject.toml, pixi.toml or environment.yml */
    const char *environment; /* pixi's name for it, unless that is the default */
    const char *member;      /* takes new requirements, where a workspace's root is no project */
    const char *platform;    /* for which to change them, where pixi solves for others too */
    Version oldest_python;   /* that every requirement must have a release for */
    VEC(ProjectPackage) packages;
} Project;
