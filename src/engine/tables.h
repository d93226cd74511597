/* Tables from a folder, in place of the built-in ones. */
#pragma once

#include "knowledge/table.h"

/* Takes each table that `folder` has, once it is checked; the others stay as they are. Does nothing
 * for NULL. Returns NULL, or what is wrong, with the file and the line. */
const char *tables_load(Knowledge *knowledge, const char *folder);
/* A whole text file, decoded and with LF for every line end; or why it cannot be had. */
const char *text_file_read(Arena *arena, const char *path, const char **text);
