/* What a library is, from its bytes. docs/binaries.md says where each mark is found. */
#pragma once

#include "binary/elf.h"

/* `real_name` is the name of the file itself, after links; it serves where the bytes say nothing.
 * Needs the summary's linkage. */
void identity_read(Arena *arena, Elf *elf, const char *real_name, Summary *summary);
/* The CUDA of the runtime that is linked into the file; unknown where none is. */
Version identity_static_runtime(Elf *elf);
