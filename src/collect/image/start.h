/* What an image does between its start and its job. Nothing is run. */
#pragma once

#include "collect/collector.h"
#include "tree/pack.h"

/* Applies the scripts of /.singularity.d/env, as far as their text alone tells. */
Variables image_read_scripts(Collector *collector, Variables variables);

/* How the job of a container starts. */
typedef struct Launch {
    Variables variables;
    const char *interpreter; /* NULL where no Python is started */
    const char *script;      /* that starts it; NULL where nothing was seen to */
} Launch;

/* Follows the entry point and the command of an OCI image, as far as their text alone tells. */
Launch image_follow_command(Collector *collector, const Pack *pack, Variables variables);
