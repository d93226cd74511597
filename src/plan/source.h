/* Building a component from source, for GPUs that no released build serves. */
#pragma once

#include "plan/installer.h"
#include "plan/wishes.h"

/* "6.1;8.6" for the host's GPUs; NULL where none is known. */
const char *torch_arch_list(Arena *arena, const Host *host);
/* A recipe for the script's host and Python, with the newest release that a toolkit for those GPUs
 * compiles; one that the wish allows, if there is such. False where no toolkit and release know
 * every GPU. */
bool plan_source_build(Script script, const Wish *wish, Fix *fix);
/* Whether that recipe would be of a release that the wish allows. */
bool source_build_meets(const Script *script, const Wish *wish);
