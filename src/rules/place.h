/* Words about the driver, which depend on how it got there and on what goes with it. */
#pragma once

#include "rules/finding.h"

/* How to get `driver`, a phrase such as "driver 580", from the machine's provider; NULL where the
 * distribution provides it. */
const char *provider_advice(Arena *arena, Knowledge *knowledge, const Host *host,
                            const char *driver);
/* The summary of a fix after which another driver runs, with what must change along with that. */
const char *with_driver_companions(Arena *arena, const Host *host, const char *summary);
