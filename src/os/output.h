/* Writing a file that the user asked for. Functions that return int give 0 or an errno value. */
#pragma once

#include "base/str.h"

/* Gives `path` this content, so that a reader sees the old file or the whole new one, even after a
 * crash. A link is followed. A pipe, a device and an open descriptor (/dev/stdout, /dev/fd/3) are
 * written to where they stand. */
int os_replace_file(Arena *arena, const char *path, const char *text);
