/* Building a component from source, for GPUs that no released build serves. */
#pragma once

#include "plan/installer.h"
#include "plan/requests.h"

/* Sets the variables that choose the GPUs and the number of jobs for what is compiled against it.
 */
void script_choose_archs(Script *script, const char *framework);
/* A source build for the script's host and Python, with the newest release that a toolkit for those
 * GPUs compiles; one that the request allows, if there is such. False where no toolkit and release
 * know every GPU. */
bool plan_source_build(Script script, const PackageRequest *request, Fix *fix);
/* Whether that build would be of a release that the request allows. */
bool source_build_meets(const Script *script, const PackageRequest *request);
