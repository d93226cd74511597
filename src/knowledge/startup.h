/* What may run as an image or a Python starts without changing the answer (data/startup.tsv). */
#pragma once

#include "knowledge/table.h"

/* Whether a row of that kind matches the text. */
bool startup_lists(Knowledge *knowledge, const char *kind, const char *text);
