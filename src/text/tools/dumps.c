/* The descriptions of their environment that libraries print for bug reports. */
#include "text/tools/tools.h"

#define PYTHON_VERSION "([23]\\.\\d{1,2}(?:\\.\\d{1,2})?)"

static const Field detectron2[] = {
    {FIELD_RELEASE, "torch", " pytorch " RELEASE " (?:@|pytorch debug)"},
    {FIELD_PACKAGE, "torchvision", " torchvision " RELEASE},
    {FIELD_AVAILABLE, NULL, " (?:gpu|cuda) available (true|false|yes|no)\\b"},
    {FIELD_DRIVER, NULL, " driver version " DRIVER_VERSION},
    {FIELD_PYTHON, NULL, " python " PYTHON_VERSION},
};

/* mmcv, mmengine and the libraries built on them. */
static const Field openmmlab[] = {
    {FIELD_RELEASE, "torch", "pytorch'?[:,] '?" RELEASE},
    {FIELD_PACKAGE, "torchvision", "torchvision'?[:,] '?" RELEASE},
    {FIELD_AVAILABLE, NULL, "cuda available'?[:,] (true|false)"},
    {FIELD_NVCC, NULL, "nvcc'?[:,] '?build cuda_(\\d+\\.\\d)"},
    {FIELD_GCC, NULL, "gcc'?[:,] '?\\S{0,40}gcc \\([^)]{1,80}\\) " VERSION},
    {FIELD_PYTHON, NULL, "python'?[:,] '?" PYTHON_VERSION},
};

static const Field deepspeed[] = {
    {FIELD_RELEASE, "torch", "torch version \\.+ " RELEASE},
    {FIELD_ROCM, "torch", "torch hip version \\.+ \\d"},
    {FIELD_BUILD, "torch", "torch cuda version \\.+ (\\d+\\.\\d|none)"},
    {FIELD_NVCC, NULL, "nvcc version \\.+ " VERSION},
    {FIELD_PACKAGE, "deepspeed", "deepspeed info \\.+ " RELEASE},
};

/* Its build.* keys describe the machine that built the wheel. */
static const Field xformers[] = {
    {FIELD_RELEASE, "torch", "pytorch\\.version: " RELEASE},
    {FIELD_AVAILABLE, NULL, "pytorch\\.cuda: (available|not available)"},
    {FIELD_PACKAGE, "xformers", "xformers " RELEASE " memory_efficient"},
};

static const Field xformers_warning[] = {
    {FIELD_RELEASE, "torch", "with cuda \\w+ \\(you have " RELEASE},
};

/* transformers, diffusers, accelerate and the rest of Hugging Face's. */
static const Field hugging_face[] = {
    {FIELD_RELEASE, "torch", "pytorch version \\(\\w+\\?\\): " RELEASE},
    {FIELD_AVAILABLE, NULL, "pytorch version \\(\\w+\\?\\): \\S+ \\((true|false)\\)"},
    {FIELD_RELEASE, "tensorflow", "tensorflow version \\(gpu\\?\\): " RELEASE},
    {FIELD_RELEASE, "jax", "- jax version: " RELEASE},
    {FIELD_PYTHON, NULL, "python version: " PYTHON_VERSION},
};

static const Field jax[] = {
    {FIELD_RELEASE, "jax", "\\bjax: " RELEASE},
    {FIELD_PACKAGE, "jaxlib", "jaxlib: " RELEASE},
    {FIELD_PYTHON, NULL, "python: " PYTHON_VERSION},
};

static const Field cupy[] = {
    {FIELD_RELEASE, "cupy", "cupy version ?: " RELEASE},
    {FIELD_ROCM, "cupy", "cupy platform ?: amd rocm"},
    {FIELD_CEILING, NULL, "cuda driver version ?: (\\d{4,5})\\b"},
    {FIELD_BUILD, "cupy", "cuda build version ?: (\\d{4,5})\\b"},
    {FIELD_SOME_CUDA, NULL, "/ (\\d{4,5}) \\(locally installed"},
    {FIELD_SOME_CUDNN, NULL, "cudnn version ?: (\\d{4,5})\\b"},
    {FIELD_PYTHON, NULL, "python version ?: " PYTHON_VERSION},
};

static const Field numba[] = {
    {FIELD_CEILING, NULL, "cuda driver version ?: (\\d{4,5}\\b|\\d{1,2}\\.\\d)"},
    {FIELD_SOME_CUDA, NULL, "cuda runtime version ?: (\\d{4,5}\\b|\\d{1,2}\\.\\d)"},
    {FIELD_AVAILABLE, NULL, "cuda device initialized ?: (true|false)"},
    {FIELD_PYTHON, NULL, "python version ?: " PYTHON_VERSION},
};

static const Field bitsandbytes[] = {
    {FIELD_BUILD, "torch", "pytorch settings found: cuda_version=(\\d{2,3})\\b"},
    {FIELD_RELEASE, "torch", " pytorch: " RELEASE " cuda: "},
    {FIELD_BUILD, "torch", " pytorch: \\S+ cuda: " VERSION},
};

static const Field ultralytics[] = {
    {FIELD_RELEASE, "torch", "python-[23]\\.[\\d.]+\\w* torch-" RELEASE},
    {FIELD_PYTHON, NULL, "python-" PYTHON_VERSION " torch-"},
};

static const Field lightning[] = {
    {FIELD_AVAILABLE, NULL, "- available: (true|false)"},
    {FIELD_BUILD, "torch", "- available: \\w+ - version: (\\d+\\.\\d|none)"},
    {FIELD_RELEASE, "torch", "- (?:torch|pytorch_version): " RELEASE},
};

static const Field sglang[] = {
    {FIELD_RELEASE, "torch", " pytorch: " RELEASE},
    {FIELD_AVAILABLE, NULL, "cuda available: (true|false)"},
    {FIELD_DRIVER, NULL, "cuda driver version: " DRIVER_VERSION},
};

/* tf_env_collect.sh and tf.sysconfig.get_build_info(). */
static const Field tensorflow_script[] = {
    {FIELD_RELEASE, "tensorflow", "tf\\.(?:version\\.)?version = " RELEASE},
};

static const Field tensorflow_build[] = {
    {FIELD_BUILD, "tensorflow", "'cuda_version'[,:] '" VERSION},
    {FIELD_BUILD, "tensorflow", "'is_cuda_build'[,:] (false)"},
    {FIELD_ARCHS, "tensorflow", "'cuda_compute_capabilities'[,:] \\[([^\\]]{1,300})\\]"},
};

/* The keys are common words, so they count only near words that are the dump's own. */
typedef struct {
    const char *mark;
    size_t before, after;
    const Field *fields;
    size_t count;
} Dump;

#define DUMP(mark, before, after, fields)                                                          \
    { mark, before, after, fields, ARRAY_COUNT(fields) }

static const Dump dumps[] = {
    DUMP("pytorch debug build (?:true|false)", 1200, 1000, detectron2),
    DUMP("pytorch compiling details", 1200, 6000, openmmlab),
    DUMP("torch cuda version \\.{2}", 400, 800, deepspeed),
    DUMP("pytorch\\.version:", 3500, 200, xformers),
    DUMP("xformers was built for:", 0, 200, xformers_warning),
    DUMP(" version \\((?:gpu|accelerator)\\?\\):", 600, 600, hugging_face),
    DUMP("jaxlib: \\d", 60, 200, jax),
    DUMP("cuda build version ?:", 700, 900, cupy),
    DUMP("__cuda information__", 600, 400, numba),
    DUMP("pytorch settings found:", 0, 80, bitsandbytes),
    DUMP("= bitsandbytes v\\d", 0, 500, bitsandbytes),
    DUMP("python-[23]\\S+ torch-\\d", 0, 80, ultralytics),
    DUMP("cuda: - gpu:", 0, 6000, lightning),
    DUMP(" sglang: \\d", 900, 0, sglang),
    DUMP("tf\\.(?:version\\.)?git_version =", 100, 0, tensorflow_script),
    DUMP("'is_cuda_build'", 600, 40, tensorflow_build),
};

static const GpuLine gpu_lines[] = {
    /* detectron2; OpenMMLab and SGLang */
    {"gpu (\\d[\\d,]{0,40}) ([^()]{2,60}) \\(arch=(\\d+\\.\\d)\\)", .index = 1, .name = 2,
     .capability = 3},
    {"gpu (\\d[\\d,]{0,40})(?::|',)? '?" GPU_NAME "(?=[ ')(,]{1,6}(?:cuda_home|gpu \\d))",
     .index = 1, .name = 2},
    /* xformers */
    {"gpu\\.compute_capability: (\\d+\\.\\d) gpu\\.name: " GPU_NAME, .capability = 1, .name = 2},
    /* CuPy */
    {"device (\\d{1,2}) name ?: (.{2,60}?) device \\d+ compute capability ?: (\\d{1,2})(\\d)\\b",
     .index = 1, .name = 2, .capability = 3, .minor = 4},
    /* Numba */
    {"\\bid (\\d{1,2}) b?'([^']{2,60})' \\[[a-z ()]+\\] compute capability: (\\d+\\.\\d)",
     .index = 1, .name = 2, .capability = 3},
    /* Ultralytics */
    {"cuda:(\\d{1,2}) \\(([^(),]{2,60}), [\\d.]+ ?mi?b\\)", .index = 1, .name = 2},
    /* transformers and accelerate; diffusers; JAX; Lightning */
    {"- gpu type: " GPU_NAME, .name = 1},
    {"- accelerator: " GPU_NAME ", \\d+ mib", .name = 1},
    {"device info: " GPU_NAME "(?=,| process_count)", .name = 1},
    {"cuda: - gpu: - " GPU_NAME, .name = 1},
};

void read_environment_dumps(Reading *reading) {
    const Document *document = reading->document;
    for (const Dump *dump = dumps; dump < dumps + ARRAY_COUNT(dumps); dump++) {
        Match mark;
        if (!document_find(document, dump->mark, 0, &mark))
            continue;
        size_t start = mark.start > dump->before ? mark.start - dump->before : 0;
        Document part = document_part(document, start, mark.end + dump->after);
        read_fields(reading, &part, dump->fields, dump->count);
    }
    READ_GPU_LINES(reading, gpu_lines);
}
