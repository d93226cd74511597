/* YAML through libyaml. Anchors and merge keys are followed. */
#pragma once

#include "recipe/data.h"

/* Reads the first document. Returns NULL, or what is wrong, worded to follow the file's name. */
const char *yaml_read(Arena *arena, const char *text, const DataNode **root);
