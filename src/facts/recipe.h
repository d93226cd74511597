/* What a Dockerfile, an Apptainer definition or a Compose file says of images that are not built
 * yet. Every source is a line: "line 3 of Dockerfile". */
#pragma once

#include "base/gpu_code.h"
#include "facts/fact.h"

typedef enum {
    RECIPE_NONE,
    RECIPE_DOCKERFILE,
    RECIPE_APPTAINER,
    RECIPE_COMPOSE,
    RECIPE_PROJECT, /* a project's file or lock: it has components and packages, and no image */
} RecipeKind;

/* Something that a line names. Zeroed where no line does. */
typedef struct {
    const char *text;
    const char *source;
} Cited;

/* A step that compiles CUDA code, with what its stage has at that point. */
typedef struct {
    Cited step, base;
    bool may_download; /* the package first looks for a ready-built wheel */
    Truth has_nvcc;
    VersionFact nvcc, framework_cuda;
    ArchList archs; /* of TORCH_CUDA_ARCH_LIST */
} Compilation;

typedef VEC(Compilation) Compilations;

typedef enum {
    CUDNN_UNTOUCHED,
    CUDNN_HELD,    /* everything is upgraded, but the base image holds cuDNN back */
    CUDNN_PACKAGE, /* a system package, in whichever build is newest */
    CUDNN_WHEEL,   /* a wheel, upgraded past what the component asks for */
} CudnnChange;

/* A component of the target that an image holds. */
typedef struct {
    int component;    /* its place among the target's */
    bool from_base;   /* it comes with the base image */
    bool brings_cuda; /* false: it loads the image's CUDA libraries */
} Holding;

/* An image that would run: a recipe's last stage, or a Compose service. */
typedef struct {
    const char *service; /* NULL outside Compose */
    Cited base;
    VersionFact cuda;     /* of the base image */
    bool nvidia_base;     /* nvidia/cuda, which sets NVIDIA_REQUIRE_CUDA and holds cuda-compat */
    bool requirement_off; /* the recipe disables or replaces NVIDIA_REQUIRE_CUDA */
    bool libraries_known; /* it has no CUDA libraries but those of `cuda` and `cudnn` */
    Truth has_cudnn;
    Version cudnn;
    VEC(Holding) holdings;
    Compilations compilations; /* in the stages that it is built from, too */
    Cited driver;              /* a package or installer of NVIDIA's driver */
    CudnnChange cudnn_change;
    Cited cudnn_step;
    bool lost_component; /* one that brought its own CUDA may have been replaced since */

    /* The values of three variables, where a line sets them. */
    Cited visible;      /* CUDA_VISIBLE_DEVICES, as the job has it */
    Cited granted;      /* NVIDIA_VISIBLE_DEVICES, where no reservation outranks it */
    Cited capabilities; /* NVIDIA_DRIVER_CAPABILITIES */

    Flag reserves_gpu;    /* known in Compose only */
    bool expects_runtime; /* sets NVIDIA_VISIBLE_DEVICES, as one does under a default runtime */
    bool one_gpu;
    uint64_t shm_bytes;     /* 0: unknown, or the host's */
    const char *shm_source; /* NULL where it is the default */
} RecipeImage;

typedef struct {
    RecipeKind kind;
    bool understood; /* it uses CUDA, and nothing that matters was left open */
    VEC(RecipeImage) images;
} Recipe;
