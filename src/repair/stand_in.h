/* A virtual environment that an installer takes for the real one. It has the metadata of the same
 * packages and none of their files, so steps can be carried out in it to the end: that downloads
 * and unpacks all they need, and shows exactly what they change. */
#pragma once

#include "repair/job.h"

typedef struct {
    const char *prefix, *site, *interpreter;
    Inventory stubs; /* the real packages that it stands for */
} StandIn;

/* Returns NULL, or what went wrong. */
const char *stand_in_make(const Job *job, Inventory packages, StandIn *stand_in);
/* What an installer has put there. */
Inventory stand_in_arrivals(const Job *job, const StandIn *stand_in);
/* The real packages that an installer has taken out of it. */
Inventory stand_in_departures(const Job *job, const StandIn *stand_in);
