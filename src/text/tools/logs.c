/* What programs say of the machine as they start: TensorFlow, Ollama, llama.cpp, ComfyUI, and the
 * toolkit's nvcc and deviceQuery. */
#include "text/tools/tools.h"

/* TensorFlow writes 384.90 as 384.90.0, and 470.57.02 as 470.57.2. */
static const char *driver_as_released(Arena *arena, const char *text) {
    Version version = version_parse(text);
    const int *part = version.part;
    return version.count == 3 && part[2]
               ? str_format(arena, "%d.%02d.%02d", part[0], part[1], part[2])
               : str_format(arena, "%d.%02d", part[0], part[1]);
}

static void read_tensorflow_driver(Reading *reading) {
    const Document *document = reading->document;
    Driver *driver = &reading->facts->host.driver;
    Match match;
    if (document_find(document, "kernel reported version is: " DRIVER_VERSION, 0, &match))
        state_running_driver(reading, driver_as_released(reading->arena, match.group[1]),
                             match.source);
    if (document_find(document, "possibly insufficient driver version: " DRIVER_VERSION, 0, &match))
        state_driver(reading, driver_as_released(reading->arena, match.group[1]), match.source);
    if (!document_find(document, "libcuda reported version is: " DRIVER_VERSION, 0, &match))
        return;
    state_version(&driver->library_version,
                  version_parse(driver_as_released(reading->arena, match.group[1])), match.source);
}

/* TensorFlow asks for the runtime that it was built with. From 11 on, the name has no minor. */
static void read_tensorflow_runtime(Reading *reading) {
    static const char *const patterns[] = {
        " dynamic library '?libcudart\\.so\\.(\\d{1,2}(?:\\.\\d)?)",
        " dynamic library '?cudart64_(\\d{2,3})\\.dll",
        "successfully opened cuda library libcublas\\.so\\.(\\d{1,2}\\.\\d) locally",
    };
    for (size_t i = 0; i < ARRAY_COUNT(patterns); i++) {
        Match match;
        if (!document_has(reading->document, "tensorflow/") ||
            !document_find(reading->document, patterns[i], 0, &match))
            continue;
        Version cuda = str_ends(match.group[0], ".dll") ? cuda_version_parse(match.group[1])
                                                        : version_parse(match.group[1]);
        /* JAX is built from the same sources, and prints the same lines. */
        if (!document_has(reading->document, "external/org_tensorflow"))
            state_build_cuda(reading, "tensorflow", version_prefix(cuda, cuda.part[0] < 11 ? 2 : 1),
                             match.source);
    }
}

static void read_tensorflow(Reading *reading) {
    static const GpuLine lines[] = {
        {"pcibusid: (" PCI_ADDRESS ") name: (.{2,60}?) computecapability: (\\d+\\.\\d)",
         .pci_address = 1, .name = 2, .capability = 3},
        {"name: ([^:]{2,60}?) major: (\\d+) minor: (\\d) memoryclockrate.{0,20}? pcibusid:? "
         "(" PCI_ADDRESS ")",
         .name = 1, .capability = 2, .minor = 3, .pci_address = 4},
        {"device: (\\d{1,2}), name: ([^,]{2,60}), pci bus id: (" PCI_ADDRESS ")"
         "(?:, compute capability: (\\d+\\.\\d))?",
         .index = 1, .name = 2, .pci_address = 3, .capability = 4},
        {"streamexecutor device \\((\\d{1,2})\\): ([^,]{2,60}), compute capability (\\d+\\.\\d)",
         .index = 1, .name = 2, .capability = 3},
        {"name: ([^:]{2,60}?) major: (\\d+) minor: (\\d)", .name = 1, .capability = 2, .minor = 3},
    };
    read_tensorflow_driver(reading);
    read_tensorflow_runtime(reading);
    READ_GPU_LINES(reading, lines);
}

static void read_model_servers(Reading *reading) {
    static const Field fields[] = {
        /* Ollama */
        {FIELD_CEILING, NULL, " library=cuda .{0,200}?\\bdriver=(\\d{2}\\.\\d)\\b"},
        {FIELD_CEILING, NULL, "raw version 0x\\w{4} .{0,80}?cuda driver version: " VERSION},
        /* ComfyUI */
        {FIELD_RELEASE, "torch", "mb pytorch version: " RELEASE},
        {FIELD_RELEASE, "torch", "\\*\\*pytorch version:\\*\\* " RELEASE},
        {FIELD_PYTHON, NULL, "\\*\\* python version: " VERSION},
        {FIELD_IN_USE, "torch", "set vram state to:"},
    };
    static const GpuLine lines[] = {
        /* Ollama, from 0.12 on and before */
        {"id=gpu-([0-9a-f-]{36}) .{0,80}?compute=(\\d+\\.\\d) name=cuda\\d+ "
         "description=\"([^\"]{2,60})\"",
         .uuid = 1, .capability = 2, .name = 3},
        {"id=gpu-([0-9a-f-]{36}) .{0,80}?compute=(\\d+\\.\\d) driver=\\S+ name=\"([^\"]{2,60})\"",
         .uuid = 1, .capability = 2, .name = 3},
        {" library=cuda .{0,40}?compute=(\\d+\\.\\d) "
         ".{0,40}?(?:name|description)=\"([^\"]{2,60})\"",
         .capability = 1, .name = 2},
        {"\\[(\\d{1,2})\\] cuda device name: " GPU_NAME, .index = 1, .name = 2},
        /* llama.cpp and whatever else is built on ggml */
        {"device (\\d{1,2}): ([^,:]{2,60}), compute capability (\\d+\\.\\d)", .index = 1, .name = 2,
         .capability = 3},
        {"using device cuda(\\d{1,2}) \\(([^()]{2,60})\\)", .index = 1, .name = 2},
        /* ComfyUI */
        {"(?:device:|name:\\*\\*) cuda:(\\d{1,2}) " GPU_NAME, .index = 1, .name = 2},
    };
    READ_FIELDS(reading, reading->document, fields);
    READ_GPU_LINES(reading, lines);
}

static void read_toolkit_programs(Reading *reading) {
    static const Field fields[] = {
        {FIELD_NVCC, NULL, "cuda compilation tools, release " VERSION},
        {FIELD_NVCC, NULL, "the cuda compiler identification is nvidia " VERSION},
        {FIELD_NVCC, NULL, "build cuda_(\\d{2}\\.\\d)\\S{0,12}/compiler"},
        {FIELD_GCC, NULL, "the cxx compiler identification is gnu " VERSION},
        {FIELD_GCC, NULL, "(?:gcc|g\\+\\+) \\([^)]{1,80}\\) " VERSION ".{0,60}? copyright"},
        {FIELD_GLIBC, NULL, "ldd \\([^)]{1,60}\\) (2\\.\\d\\d)"},
        {FIELD_CEILING, NULL, "cuda driver version / runtime version:? " VERSION},
        {FIELD_CEILING, NULL, "cudart, cuda driver version = " VERSION},
        {FIELD_SOME_CUDA, NULL, "cuda driver version / runtime version:? \\S+ / " VERSION},
    };
    static const GpuLine lines[] = {
        {"device (\\d{1,2}): \"([^\"]{2,60})\" cuda driver version.{0,60}? cuda capability "
         "major/minor version number: (\\d+\\.\\d)",
         .index = 1, .name = 2, .capability = 3},
        {"device (\\d{1,2}): \"([^\"]{2,60})\"(?: with compute capability (\\d+\\.\\d))?",
         .index = 1, .name = 2, .capability = 3},
    };
    READ_FIELDS(reading, reading->document, fields);
    READ_GPU_LINES(reading, lines);
    Match header;
    if (document_find(reading->document,
                      "define cudnn_major (\\d+) #?define cudnn_minor (\\d+) #?define "
                      "cudnn_patchlevel (\\d+)",
                      0, &header))
        state_version(&reading->facts->reported.some_cudnn,
                      version_parse(str_format(reading->arena, "%s.%s.%s", header.group[1],
                                               header.group[2], header.group[3])),
                      header.source);
}

void read_program_logs(Reading *reading) {
    read_toolkit_programs(reading);
    read_model_servers(reading);
    read_tensorflow(reading);
}
