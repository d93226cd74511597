/* What one requirement, as pip writes it, asks of a plan. */
#pragma once

#include "plan/requests.h"

typedef enum {
    REQUIRES_NOTHING,   /* its marker does not hold */
    REQUIRES_KNOWN,     /* a package of the tables */
    REQUIRES_OTHER,     /* any other package */
    REQUIRES_GPU_OTHER, /* it pins, replaces or is built against one of the tables */
    REQUIRES_PROJECT,   /* a folder, archive or repository that does not tell its name */
} RequirementKind;

typedef struct {
    RequirementKind kind;
    const char *package; /* the distribution's name; for a project, where it is */
    PackageRequest request;
    bool assumes_latest_patch; /* of Python, which its marker asks about */
} ParsedRequirement;

/* The marker must come out the same at every site. Returns NULL, or what is wrong. */
const char *requirement_parse(Knowledge *knowledge, const char *requirement, Sites sites,
                              ParsedRequirement *parsed);
