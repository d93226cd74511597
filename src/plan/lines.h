/* Fixes for a Dockerfile, an Apptainer definition or a Compose file, which are changes to lines. */
#pragma once

#include "rules/finding.h"

/* The facts with that component alone and the images that hold it, since each service of a Compose
 * file may have a build of its own. */
Facts facts_of_line(Arena *arena, const Facts *facts, const Component *component);
/* Rewords a fix that changes packages, so that it speaks of the line that installs them. */
void fix_for_line(Arena *arena, const Target *target, const Remedy *remedy, Fix *fix);
