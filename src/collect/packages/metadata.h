/* What a Python distribution's own metadata says (the core metadata specification). */
#pragma once

#include "collect/collector.h"

/* A file of the metadata folder, or NULL. */
const char *metadata_file(Collector *collector, const Package *package, const char *name);
/* Has what the next function needs of a package read ahead. */
void metadata_announce(Collector *collector, const Package *package);
/* Fills in what each requires here. What a package asks of another's extras counts as required. */
void metadata_read_requirements(Collector *collector, const Host *host, Target *target);
