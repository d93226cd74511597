/* The libraries that matter to CUDA, by file name (data/libraries.tsv, which explains the roles).
 */
#pragma once

#include "knowledge/table.h"

typedef enum {
    ROLE_NONE, /* nothing to do with CUDA, as far as its name tells */
    ROLE_DRIVER,
    ROLE_RUNTIME,
    ROLE_CORE,
    ROLE_FEATURE,
    ROLE_PERIPHERAL,
    ROLE_SUPPORT,
} LibraryRole;

typedef struct {
    const char *id; /* "cudnn"; NULL for ROLE_NONE */
    const char *title;
    LibraryRole role;
    const char *wheel, *conda;
} LibraryKind;

/* "libcudart-e409450e.so.11.0" gives "libcudart". */
const char *library_stem(Arena *arena, const char *file_name);
LibraryKind library_kind(Knowledge *knowledge, const char *file_name);
/* The SONAME that a stem has in that CUDA release, or NULL where the release does not fix it. */
const char *library_soname(Knowledge *knowledge, const char *stem, Version cuda);
/* The PyPI package that holds the library for that CUDA release, or NULL. */
const char *library_wheel(Arena *arena, LibraryKind kind, Version cuda);
/* Nothing in its bytes is known to tell every cuda-compat libcuda from a driver's; its folder does:
 * cuda/compat, cuda-compat, and the cuda/compat/lib.real of NVIDIA's framework images. */
bool library_is_in_compat_folder(Arena *arena, const char *path);
/* The major version of the one CUDA whose library has that name; unknown where several have. */
Version cuda_of_library(Knowledge *knowledge, const char *soname);
