/* Choosing a driver and saying how to install it here. */
#pragma once

#include "rules/finding.h"

/* A fix that installs a driver of version `lowest` or later (any, where that is unknown) that
 * supports every GPU of the host, with commands that suit the distribution, WSL, a container, a
 * cluster or whoever provides the driver, and that take Fabric Manager along. `changed` becomes the
 * host as it would then be. False where no driver does. */
bool plan_driver(Arena *arena, Knowledge *knowledge, const Host *host, Version lowest, Fix *fix,
                 Host *changed);
