/* Writing a file that the user asked for. Functions that return int give 0 or an errno value. */
#pragma once

#include "base/str.h"

/* Gives `path` this content, so that a reader sees the old file or the whole new one, even after a
 * crash. A link is followed. A pipe, a device, an open descriptor (/dev/stdout, /dev/fd/3) and the
 * file that standard output or error is open on are written to where they stand. */
int os_replace_file(Arena *arena, const char *path, const char *text);
