/* What the readers of program output share. There is one reader for each family of programs. */
#pragma once

#include "text/reading.h"

/* Pieces of patterns. Each is one group, and all but PCI_ADDRESS capture. */

#define VERSION "(\\d{1,4}(?:\\.\\d{1,5}){1,3})"
#define DRIVER_VERSION "(\\d{3}\\.\\d{1,3}(?:\\.\\d{1,3})?)"
/* Of a Python package: 2.1.0, 2.5.0a0+git1234, 2.6.0.dev20241112+cu121. */
#define RELEASE "(\\d{1,4}\\.\\d(?:[a-z0-9.+_]{0,60}[a-z0-9])?)"
#define PCI_ADDRESS "(?:[0-9a-f]{4,8}:[0-9a-f]{2}:[0-9a-f]{2}(?:\\.\\d)?)"
/* Nothing marks the end of a line, so a name that no punctuation follows ends with its last
 * familiar word. */
#define GPU_NAME                                                                                   \
    "((?:(?:nvidia|geforce|tesla|quadro|grid|jetson|agx|rtx|gt[xs]?|pro|fx|nvs|cmp) ){0,5}"        \
    "(?:titan(?: (?:xp?|v|z|rtx|black)\\b)?|graphics device|orin|xavier|thor|tegra x\\d"           \
    "|[a-z]{0,3}\\d{1,4}[a-z]{0,3}(?:-[a-z0-9]{1,6}){0,4})\\b"                                     \
    "(?: (?:ti|super|d(?: v2)?(?!:)|laptop gpu|\\d{1,3}gb?|hbm\\d\\w?|pcie|nvl|sxm\\d?|with "      \
    "max-q design|max-q"                                                                           \
    "|ada|generation|blackwell|(?:workstation|server) edition|sff|mobile|mig \\dg\\.\\d+gb)\\b"    \
    "| \\(pascal\\)){0,5})"

/* What the first group of a pattern states. */
typedef enum {
    FIELD_DRIVER,
    FIELD_CEILING,   /* the newest CUDA that the driver runs */
    FIELD_RELEASE,   /* of the framework */
    FIELD_BUILD,     /* the framework's CUDA; a word, such as None, for a build without */
    FIELD_ROCM,      /* that the framework is built for ROCm; needs no group */
    FIELD_IN_USE,    /* only that the framework is in use; needs no group */
    FIELD_ARCHS,     /* the GPU code of the framework, as a list of sm_NN and compute_NN */
    FIELD_PACKAGE,   /* the release of the package */
    FIELD_AVAILABLE, /* the framework's answer to whether it can use CUDA */
    FIELD_SOME_CUDA,
    FIELD_SOME_CUDNN,
    FIELD_NVCC,
    FIELD_GCC,
    FIELD_PYTHON,
    FIELD_GLIBC,
} FieldKind;

typedef struct {
    FieldKind kind;
    const char *subject; /* the framework or package, for the kinds that have one */
    const char *pattern;
} Field;

/* States the first match of each field in `part`. */
void read_fields(Reading *reading, const Document *part, const Field *fields, size_t count);
#define READ_FIELDS(reading, part, fields) read_fields(reading, part, fields, ARRAY_COUNT(fields))

/* "11.4", or 11040 as CUDA's own interfaces write it, or 114 as file names do. Unknown for anything
 * else. */
Version cuda_version_parse(const char *text);
/* Gives the framework its GPU code, and returns the library that stands for it; NULL where the code
 * is known already. */
Library *state_archs(Reading *reading, const char *name, ArchList archs, const char *source);

/* The version of a kernel module that is certainly loaded. */
void state_running_driver(Reading *reading, const char *version, const char *source);
/* A cuDNN that is installed, and the CUDA that it is built for. */
void state_cudnn(Reading *reading, const char *release, Version cuda, const char *source);

/* The GPUs that one run of one program names. */
typedef struct {
    VEC(Gpu) gpus; /* a name that ends in "..." is cut short; a capability is as printed */
    bool whole;    /* the program lists every GPU, and none of its list is missing */
} Listing;

/* The first listing gives the host its GPUs. A later one only adds what it knows about them. */
void state_listing(Reading *reading, Listing listing);

/* How a program lists GPUs: a pattern for one, and the groups of it that hold each part, or 0. */
typedef struct {
    const char *pattern;
    int index, name, capability, minor, pci_address, uuid;
    bool whole;
} GpuLine;

/* States the first listing in each of these forms. */
void read_gpu_lines(Reading *reading, const GpuLine *lines, size_t count);
#define READ_GPU_LINES(reading, lines) read_gpu_lines(reading, lines, ARRAY_COUNT(lines))

void read_platform(Reading *reading);
void read_nvidia_smi(Reading *reading);
void read_nvidia_smi_csv(Reading *reading);
void read_torch_output(Reading *reading);
void read_environment_dumps(Reading *reading);
void read_program_logs(Reading *reading);
void read_python_packages(Reading *reading);
void read_lspci(Reading *reading);
void read_kernel_output(Reading *reading);
void read_system_packages(Reading *reading);
void read_variables(Reading *reading);
