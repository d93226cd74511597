/* What a build is made for, as a version's tag (2.1.0+cu118) or an index (.../whl/cpu) says it. */
#pragma once

#include "base/str.h"
#include "base/version.h"

/* Those after VARIANT_CUDA cannot use an NVIDIA GPU. */
typedef enum { VARIANT_UNSTATED, VARIANT_CUDA, VARIANT_CPU, VARIANT_ROCM, VARIANT_XPU } VariantKind;

typedef struct {
    VariantKind kind;
    Version cuda;
} Variant;

/* "cu118", "cu122torch2.3", "cuda12.cudnn89", "cpu", "rocm6.1". NULL states nothing. */
Variant variant_of_tag(const char *tag);
/* By the last part of the URL's path that is such a tag. */
Variant variant_of_url(Arena *arena, const char *url);
/* "the CPU", "ROCm". */
const char *variant_name(VariantKind kind);
/* "2.1.0+cu121" gives 12.1, "1.4.0+cu92" 9.2; unknown where there is no such tag. */
Version variant_cuda_of_release(const char *release);
