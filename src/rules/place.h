/* Advice about the machine must suit who reads it and how the driver got there. */
#pragma once

#include "rules/finding.h"

/* Every remedy passes through this. What would change the machine is addressed to the host from a
 * container and to the administrators from a job, and has no commands to paste there. */
Remedy remedy_for_place(const Judge *judge, Cause cause, Remedy remedy);

/* How to get `driver`, a phrase such as "driver 580", from the machine's provider; NULL where the
 * distribution provides it. */
const char *provider_advice(Arena *arena, Knowledge *knowledge, const Host *host,
                            const char *driver);
/* The summary of a fix after which another driver runs, with what must change along with that. */
const char *with_driver_companions(Arena *arena, const Host *host, const char *summary);
