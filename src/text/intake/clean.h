/* Takes off what terminals, loggers, forums and chat programs put around a program's own words. */
#pragma once

#include "text/intake/intake.h"

/* From lines of UTF-8 to lines as intake.h promises them. One may become several with the same
 * number, or none. */
Lines lines_clean(Arena *arena, Lines lines);
