/* What PyTorch prints: collect_env, with vLLM's variant, its build settings and its warnings. */
#include "text/tools/tools.h"

#define ARCH_LIST "((?:(?:sm|compute)_\\d{2,3}[af]?[ ,'\"]{0,4}){1,30})"

static void read_collect_env(Reading *reading) {
    static const Field fields[] = {
        {FIELD_RELEASE, "torch", "pytorch version ?: " RELEASE " is debug build"},
        {FIELD_RELEASE, "torch", "pytorch version ?: " RELEASE},
        {FIELD_ROCM, "torch", "rocm used to build pytorch ?: \\d"},
        {FIELD_BUILD, "torch", "cuda used to build pytorch ?: (\\d+\\.\\d|none)"},
        {FIELD_AVAILABLE, NULL, "is cuda available ?: (true|false|yes|no)\\b"},
        /* It runs nvcc for this; other programs mean the library, and print two parts. */
        {FIELD_NVCC, NULL, "cuda runtime version ?: (\\d{1,2}\\.\\d\\.\\d+)"},
        {FIELD_DRIVER, NULL, "nvidia driver version ?: " DRIVER_VERSION},
        {FIELD_GCC, NULL, "gcc version ?: \\([^)]{1,80}\\) " VERSION},
        {FIELD_GLIBC, NULL, "libc version ?: glibc[- ](2\\.\\d\\d)"},
        {FIELD_PYTHON, NULL, "python version ?: ([23]\\.\\d+(?:\\.\\d+)?)"},
        {FIELD_SOME_CUDNN, NULL, "cudnn version ?: /\\S{1,200}/libcudnn\\.so\\." VERSION},
        {FIELD_SOME_CUDNN, NULL,
         "one of the following: \\S{1,200}/libcudnn\\.so\\." VERSION
         "(?= )(?!.{0,1200}/libcudnn\\.so\\.(?!\\1))"},
    };
    static const GpuLine lines[] = {
        {"(?<!\\[)gpu (\\d{1,2}): " GPU_NAME, .index = 1, .name = 2, .whole = true},
        {"gpu models and configuration ?: " GPU_NAME, .name = 1},
    };
    const Document *document = reading->document;
    if (!document_has(document, " used to build pytorch") &&
        !document_has(document, "is cuda available ?:") &&
        !document_has(document, "is debug build"))
        return;
    READ_FIELDS(reading, document, fields);
    READ_GPU_LINES(reading, lines);
    Match driver;
    if (document_find(document, "nvidia driver version ?: \\d{3}\\.\\d+\\S* cudnn", 0, &driver))
        state_flag(&reading->facts->reported.smi_works, true, driver.source);
}

/* torch.__config__.show(), which detectron2 and OpenMMLab include in their dumps. */
static void read_build_settings(Reading *reading) {
    enum { LENGTH = 5000 };
    static const Field fields[] = {
        {FIELD_BUILD, "torch", "- cuda runtime " VERSION},
        {FIELD_BUILD, "torch", " cuda_version=" VERSION},
        {FIELD_BUILD, "torch", " use_cuda=(off),"},
        {FIELD_ARCHS, "torch", "nvcc architecture flags: (-gencode\\S{1,1500})"},
    };
    Match start;
    if (!document_find(reading->document, "pytorch built with:", 0, &start))
        return;
    Document settings = document_part(reading->document, start.end, start.end + LENGTH);
    READ_FIELDS(reading, &settings, fields);
}

/* Newer releases name the capabilities one by one, each with the GPUs that it serves. */
static void read_capability_list(Reading *reading) {
    ArchList archs = {0};
    const char *source = NULL;
    FOR_EACH_MATCH (match, reading->document, "(\\d{1,2}\\.\\d) which supports hardware cc") {
        archs_insert(reading->arena, &archs, (Arch){capability_parse(match.group[1])});
        source = source ? source : match.source;
    }
    if (source)
        state_archs(reading, "torch", archs, source);
}

/* A range does not say what lies between its ends, so all of that is taken to be served. */
static void read_capability_range(Reading *reading) {
    Match range;
    if (!document_find(reading->document,
                       "supported by this version of pytorch is \\((\\d+\\.\\d)\\) ?- ?"
                       "\\((\\d+\\.\\d)\\)",
                       0, &range))
        return;
    int lowest = capability_parse(range.group[1]), highest = capability_parse(range.group[2]);
    ArchList archs = {0};
    Table table = knowledge_table(reading->knowledge, "architectures.tsv");
    FOR_EACH (row, table) {
        int capability = capability_parse(row_text(row, "capability"));
        bool begins_family = capability % 10 == 0 && capability > lowest && capability < highest &&
                             str_equal(row_text(row, "kind"), "discrete");
        if (begins_family || capability == lowest || capability == highest)
            archs_insert(reading->arena, &archs, (Arch){capability});
    }
    Library *library = state_archs(reading, "torch", archs, range.source);
    if (library)
        library->code_range = str_format(reading->arena, "sm_%d to sm_%d", lowest, highest);
}

static void read_warnings(Reading *reading) {
    static const Field fields[] = {
        {FIELD_CEILING, NULL, "driver on your system is too old \\(found version (\\d{4,5})\\)"},
        {FIELD_RELEASE, "torch", "your installed torch==" RELEASE},
        {FIELD_BUILD, "torch", "pytorch was compiled with cuda_version (\\d{4,5})"},
        {FIELD_BUILD, "torch", "the version that was used to compile pytorch \\(" VERSION},
        {FIELD_NVCC, NULL, "the detected cuda version \\(" VERSION},
        {FIELD_BUILD, "torch", "pytorch has cuda version[= ]" VERSION},
        {FIELD_BUILD, "torch", "pytorch binaries were compiled with cuda " VERSION},
        {FIELD_ARCHS, "torch", "pytorch install supports cuda capabilities " ARCH_LIST},
        {FIELD_ARCHS, "torch", "get_arch_list\\(\\)\\)?(?::| ->| =)? \\['" ARCH_LIST "\\]"},
    };
    static const GpuLine lines[] = {
        {"found gpu(\\d{1,2}) (.{2,60}?) which is of (?:cuda|compute) capability (?:\\(cc\\) )?"
         "(\\d+\\.\\d)",
         .index = 1, .name = 2, .capability = 3},
        {"found gpu(\\d{1,2}) (.{2,60}?) which requires cuda_version", .index = 1, .name = 2},
        {"\\b" GPU_NAME " with cuda capability sm_(\\d{1,2})(\\d) is not", .name = 1,
         .capability = 2, .minor = 3},
        {"_cudadeviceproperties\\(name='([^']{2,60})', major=(\\d+), minor=(\\d)", .name = 1,
         .capability = 2, .minor = 3},
    };
    READ_FIELDS(reading, reading->document, fields);
    READ_GPU_LINES(reading, lines);
    read_capability_list(reading);
    read_capability_range(reading);
}

void read_torch_output(Reading *reading) {
    read_collect_env(reading);
    read_warnings(reading);
    read_build_settings(reading);
}
