/* The files of Python projects as a source of facts, and of requirements (docs/projects.md). */
#pragma once

#include "facts/host.h"
#include "recipe/recipe.h"

/* What is asked of a project's file. */
typedef struct {
    const char *path;
    StrList chosen; /* extras, groups or an environment of pixi's */
    Version python; /* may be unknown */
} ProjectQuestion;

/* Whether `given` names a project's file, with any choice in brackets: "uv.lock[cu126]". */
bool project_is_named(const RecipeSource *source, const char *given, ProjectQuestion *question);

/* States what the file would install on that machine. Returns NULL, or what is wrong and where. */
const char *project_collect(const RecipeSource *source, ProjectQuestion question, const Host *host,
                            Target *target);

/* A line as pip reads it in a requirements file. */
typedef struct {
    const char *text;
    const char *source; /* "line 3 of pyproject.toml" */
    bool limits;        /* as in a file of constraints */
    bool locked;        /* it is resolved already, with all that it needs */
} ProjectLine;

typedef struct {
    VEC(ProjectLine) lines;
    Python python; /* its version, its installer and its project */
} ProjectRequirements;

/* The same for a plan. `usual` is the Python to take where the file allows it and pins none. */
const char *project_requirements(const RecipeSource *source, ProjectQuestion question,
                                 const Platform *platform, Version usual,
                                 ProjectRequirements *requirements);

/* Fills in `python->project` where a file manages the environment. */
void project_describe(const RecipeSource *source, Python *python);
/* Adds to the target's project what its packages require of each other. */
void project_relate(Arena *arena, Target *target);
