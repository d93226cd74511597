#include "facts/shape.h"

/* clang-format off */
#define RECORD Cited
static const Shape cited_shape = RECORD_SHAPE(NULL,
    REQUIRED("text", text, text_shape),
    REQUIRED("source", source, text_shape));
#undef RECORD

#define RECORD Compilation
static const Shape compilation_shape = RECORD_SHAPE(NULL,
    REQUIRED("step", step, cited_shape),
    REQUIRED("base", base, cited_shape),
    FIELD("may_download", may_download, bool_shape),
    FIELD("has_nvcc", has_nvcc, truth_shape),
    FIELD("nvcc", nvcc, version_fact_shape),
    FIELD("torch_cuda", framework_cuda, version_fact_shape),
    FIELD("archs", archs, archs_shape));
#undef RECORD

static const Shape compilations_shape = LIST_SHAPE(compilation_shape, FEW_ITEMS);

static const Shape cudnn_change_shape = ENUM_SHAPE(CudnnChange,
    [CUDNN_UNTOUCHED] = NULL,
    [CUDNN_HELD] = "held",
    [CUDNN_PACKAGE] = "package",
    [CUDNN_WHEEL] = "wheel");

#define RECORD Holding
static const Shape holding_shape = RECORD_SHAPE(NULL,
    FIELD("framework", component, int_shape),
    FIELD("from_base", from_base, bool_shape),
    FIELD("brings_cuda", brings_cuda, bool_shape));
#undef RECORD

static const Shape holdings_shape = LIST_SHAPE(holding_shape, FEW_ITEMS);

#define RECORD RecipeImage
static const Shape recipe_image_shape = RECORD_SHAPE(NULL,
    FIELD("service", service, text_shape),
    REQUIRED("base", base, cited_shape),
    FIELD("cuda", cuda, version_fact_shape),
    FIELD("nvidia_base", nvidia_base, bool_shape),
    FIELD("requirement_off", requirement_off, bool_shape),
    FIELD("libraries_known", libraries_known, bool_shape),
    FIELD("has_cudnn", has_cudnn, truth_shape),
    FIELD("cudnn", cudnn, version_shape),
    FIELD("holdings", holdings, holdings_shape),
    FIELD("compilations", compilations, compilations_shape),
    FIELD("driver", driver, cited_shape),
    FIELD("cudnn_change", cudnn_change, cudnn_change_shape),
    FIELD("cudnn_step", cudnn_step, cited_shape),
    FIELD("lost_framework", lost_component, bool_shape),
    FIELD("visible", visible, cited_shape),
    FIELD("granted", granted, cited_shape),
    FIELD("capabilities", capabilities, cited_shape),
    FIELD("reserves_gpu", reserves_gpu, flag_shape),
    FIELD("expects_runtime", expects_runtime, bool_shape),
    FIELD("one_gpu", one_gpu, bool_shape),
    FIELD("shm_bytes", shm_bytes, uint64_shape),
    FIELD("shm_source", shm_source, text_shape));
#undef RECORD

static const Shape recipe_images_shape = LIST_SHAPE(recipe_image_shape, FEW_ITEMS);

static const Shape recipe_kind_shape = ENUM_SHAPE(RecipeKind,
    [RECIPE_NONE] = NULL,
    [RECIPE_DOCKERFILE] = "dockerfile",
    [RECIPE_APPTAINER] = "apptainer",
    [RECIPE_COMPOSE] = "compose",
    [RECIPE_PROJECT] = "project");

#define RECORD Recipe
const Shape recipe_shape = RECORD_SHAPE(NULL,
    FIELD("kind", kind, recipe_kind_shape),
    FIELD("understood", understood, bool_shape),
    FIELD("images", images, recipe_images_shape));
#undef RECORD
/* clang-format on */
