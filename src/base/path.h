/* Paths as text, with `/` between the parts. Nothing here looks at a file. */
#pragma once

#include "base/str.h"

/* `name` alone where it is absolute. */
const char *path_join(Arena *arena, const char *directory, const char *name);
const char *path_name(const char *path);
const char *path_parent(Arena *arena, const char *path);
/* Drops `.`, `..` and doubled slashes. Right only where no part before a `..` is a link. */
const char *path_normalize(Arena *arena, const char *path);
/* Whether `path` is `directory` or lies below it. */
bool path_within(const char *path, const char *directory);
/* Builds that a package ships side by side differ only in numbers or a CUDA tag: libx.so,
 * libx_cu12.so, libx_cu13.so. */
const char *path_without_numbers(Arena *arena, const char *path);
bool paths_are_variants(const char *a, const char *b);
