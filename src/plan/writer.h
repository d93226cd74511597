/* Steps as text, for one shell or one kind of file. */
#pragma once

#include "rules/finding.h"

typedef enum { DIALECT_SH, DIALECT_CMD, DIALECT_DOCKERFILE, DIALECT_APPTAINER } Dialect;

/* The lines to paste. There are none where the dialect cannot express every step, since a part of
 * a fix is no fix. */
StrList steps_write(Arena *arena, FixSteps steps, Dialect dialect);
/* Fills in the commands of a fix whose steps are final, and what those need of the person. */
void fix_write(Arena *arena, Fix *fix, Dialect dialect);
/* That of the shell in which the host's Python is used. */
Dialect host_dialect(const Host *host);
