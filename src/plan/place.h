/* Advice about the machine must suit who reads it and how the driver got there. */
#pragma once

#include "rules/finding.h"

/* Every remedy passes through this. What would change the machine is addressed to the host from a
 * container and to the administrators from a job, and has no steps to take there. */
Remedy remedy_for_place(Arena *arena, Knowledge *knowledge, const Host *host, Cause cause,
                        Remedy remedy);
