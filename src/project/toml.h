/* TOML through toml++. A table's entries are in the order of their keys. */
#pragma once

#include "recipe/data.h"

/* Returns NULL, or what is wrong, worded to follow the file's name. */
const char *toml_read(Arena *arena, const char *text, const DataNode **root);
