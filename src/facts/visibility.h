/* Which GPUs a program sees, by the grammar of CUDA_VISIBLE_DEVICES. */
#pragma once

#include "facts/host.h"

typedef VEC(const Gpu *) GpuList;

typedef enum {
    ENTRY_FINE,
    ENTRY_EMPTY,
    ENTRY_MALFORMED, /* negative, a word, or of another kind than the first entry */
    ENTRY_NO_SUCH_GPU,
    ENTRY_AMBIGUOUS, /* a UUID prefix that several GPUs have */
    ENTRY_REPEATED,  /* spoils the whole list */
} EntryProblem;

typedef struct {
    GpuList gpus;
    size_t available;     /* the GPUs that there are to choose from */
    bool hides_all;       /* for certain, even where the GPUs are unknown */
    EntryProblem problem; /* of the entry at which the list ends early */
    const char *entry;
    bool loses_later; /* an entry after that one names a GPU, in vain */
} Selection;

Selection gpu_selection(Arena *arena, const Host *host);

/* The GPUs that a program may see, in its own order. Where the facts cannot tell which GPU an
 * entry means, the GPUs that it could mean are included. GPUs that the driver ignores, or that the
 * container or job was not given, are left out, unless that leaves none: then the answer is for
 * the machine once that is mended. */
GpuList visible_gpus(Arena *arena, const Host *host);
/* The number that CUDA_VISIBLE_DEVICES has for a GPU under the host's CUDA_DEVICE_ORDER. The
 * default order, fastest first, is approximated by compute capability. */
size_t gpu_ordinal(const Host *host, const Gpu *gpu);
/* False where the GPU is set aside, the running driver ignores it, or the container or job was not
 * given it. */
bool gpu_within_reach(const Host *host, const Gpu *gpu);
bool gpu_list_contains(GpuList list, const Gpu *gpu);
