/* The names of Python packages and of their extras (PEP 503 and 508). */
#pragma once

#include "base/str.h"

/* Of the name that `text` starts with; 0 where there is none. */
size_t package_name_length(const char *text);
/* In lower case, with one - for each run of -, _ and dots. */
const char *package_name_normal(Arena *arena, const char *name, size_t length);

/* conda-meta/NAME-VERSION-BUILD.json gives NAME, as conda spells it. */
const char *conda_package_name(Arena *arena, const char *record);
