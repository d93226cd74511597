/* Which release of an extension goes with a build of the primary framework, and with a machine. */
#pragma once

#include "plan/candidate.h"

typedef VEC(const Extension *) ExtensionChoices;

/* The rows that the request allows and that go with the candidate, newest first. */
ExtensionChoices extensions_for(Knowledge *knowledge, const Candidate *candidate,
                                const PackageRequest *request);
bool extension_serves(const Extension *extension, const Gpu *gpu);
bool extension_suits(const Extension *extension, const Platform *platform);
/* Adds it to the candidate's companions. */
Companion *candidate_take_extension(Knowledge *knowledge, Candidate *candidate,
                                    const Extension *extension);
/* Those with pins first, since they decide the releases of the others. */
StrList companions_in_order(Knowledge *knowledge);
