/* What a plan is asked for: operands, projects' files, and requirements files with those that they
 * include. */
#pragma once

#include "facts/target.h"
#include "plan/indexes.h"

/* Start with the first five. */
typedef struct {
    Arena *arena;
    Knowledge *knowledge;
    Sites sites;          /* decide the markers */
    Variables variables;  /* for ${NAME} */
    bool python_is_named; /* so that a project cannot choose another */
    Python python;        /* of a project whose file was read */
    PackageRequests requests;
    IndexPolicy policy;
    Gaps remarks;         /* lines that could change the builds, and that the plan does not go by */
    Gaps others;          /* packages that the tables do not cover */
    StrList passed;       /* the operands among those, as they were written */
    bool only_constrains; /* the requests are there only to bound those */

    /* Gathered for requirements_finish(). */
    PackageRequests limits; /* of -c files: they narrow a request, and make none */
    Indexes indexes;
    StrList passed_names, packages, gpu_packages, projects;
    size_t lines, files;
    bool located; /* the problem that is being returned has its file and line */
} Requirements;

/* Each returns NULL, or what is wrong and where. */

/* An operand that the tables cover must be a GPU build. Any other is passed to the installer. */
const char *requirements_add(Requirements *requirements, const char *operand);
const char *requirements_read(Requirements *requirements, const char *path);
/* Adds the primary framework for its companions, and applies the limits and the indexes. */
const char *requirements_finish(Requirements *requirements);
