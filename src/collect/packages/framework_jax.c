#include "base/path.h"
#include "collect/packages/frameworks.h"
#include "collect/python/python.h"

/* The newest plugin wins where several are installed. */
static const char *plugin_folder(Stack *stack) {
    FOR_EACH (entry, stack->target->python.search_path) {
        StrList folders =
            tree_glob_in(stack->collector->tree, *entry, "jax_plugins/xla_cuda*/__init__.py");
        if (folders.count)
            return path_parent(stack->collector->arena, folders.items[folders.count - 1]);
    }
    return NULL;
}

static const Load *load_plugin(Stack *stack, const char *folder, const char *init) {
    Collector *collector = stack->collector;
    Version cuda = version_parse(str_after(path_name(folder), "xla_cuda"));
    component_set_cuda(stack->component, cuda, folder);
    component_read_cudnn_requirement(stack,
                                     str_format(collector->arena, "jax-cuda%s-plugin", cuda.text));
    if (str_contains(init, "libcudart.so"))
        component_preload_wheels(stack,
                                 "libcudart libnvrtc libcublas libcublasLt libnccl libcupti "
                                 "libcusparse libcusolver libcufft libcudnn",
                                 NEED_FOR_GPU);
    if (str_contains(init, "libnvshmem_host.so"))
        stack_open_from_wheel(stack, "nvshmem", "libnvshmem_host.so.*", NEED_FOR_SOME);
    return stack_open(stack, path_join(collector->arena, folder, "xla_cuda_plugin.so"), NULL,
                      NEED_FOR_GPU);
}

/* Up to 0.4.29 the GPU code could be in jaxlib itself: 0.4.13+cuda12.cudnn89. */
static const Load *load_gpu_jaxlib(Stack *stack, const Package *jaxlib, const char *folder) {
    Component *jax = stack->component;
    int cuda = version_parse(str_after(jaxlib->release, "+cuda")).part[0];
    int cudnn = version_parse(str_after(jaxlib->release, "cudnn")).part[0];
    component_set_cuda(jax,
                       cuda >= 100 ? version_of(cuda / 10, cuda % 10, -1)
                                   : version_of(cuda ? cuda : -1, -1, -1),
                       jaxlib->source);
    if (cudnn) /* 89 is 8.9, and 805 is 8.0.5 */
        jax->cudnn = (VersionFact){cudnn >= 100 ? version_of(cudnn / 100, cudnn / 10 % 10, -1)
                                                : version_of(cudnn / 10, cudnn % 10, -1),
                                   jaxlib->source};
    return stack_open_match(stack, folder, "xla_extension.so", NEED_AT_START);
}

/* Whether the code asks for a library's version, in a line that is not commented out. */
static bool checks(Arena *arena, const char *code, const char *library) {
    const char *call = str_format(arena, "%s_get_version", library);
    StrList lines = str_words(arena, code, "\n");
    FOR_EACH (line, lines)
        if (str_contains(*line, call) && *str_trim(arena, *line) != '#')
            return true;
    return false;
}

/* JAX checks the version of each at start-up, and falls back to the CPU if one is missing. Newer
 * plugins make those checks in their own `init`, which then tells whether two more are among them.
 */
static void open_checked_libraries(Stack *stack, const Load *caller, const char *init) {
    static const char *const stems[] = {"libcudart", "libcudnn", "libcufft", "libcublas",
                                        "libcusparse"};
    Arena *arena = stack->collector->arena;
    for (size_t i = 0; i < ARRAY_COUNT(stems); i++)
        component_open_cuda_library(stack, stems[i], caller, NEED_FOR_GPU);
    /* These are opened by modules of their own, which have the wheels in their search paths. */
    bool lenient = checks(arena, init, "cublas") && !checks(arena, init, "cusolver");
    Need solver_need = lenient ? NEED_FOR_SOME : NEED_FOR_GPU;
    component_preload_wheels(stack, "libcusolver", solver_need);
    component_open_cuda_library(stack, "libcusolver", caller, solver_need);
    if (checks(arena, init, "cupti")) {
        component_preload_wheels(stack, "libcupti", NEED_FOR_GPU);
        component_open_cuda_library(stack, "libcupti", caller, NEED_FOR_GPU);
    }
}

void collect_jax(Stack *stack) {
    Collector *collector = stack->collector;
    const char *plugin = plugin_folder(stack);
    const char *folder = python_find_module(collector, &stack->target->python, "jaxlib");
    const Package *jaxlib = target_find_package(stack->target, "jaxlib", NULL);
    const Load *caller = NULL;
    const char *init = NULL;
    if (plugin) {
        init = tree_text(collector->tree, path_join(collector->arena, plugin, "__init__.py"));
        caller = load_plugin(stack, plugin, init);
    } else if (jaxlib && folder &&
               (str_contains(jaxlib->release, "+cuda") ||
                tree_glob_in(collector->tree, folder, "cuda/*.so").count)) {
        caller = load_gpu_jaxlib(stack, jaxlib, folder);
    } else {
        stack->component->has_cuda = flag_of(false, "no jax-cuda plugin is installed");
        if (target_find_package(stack->target, "jax-rocm*", NULL))
            stack->component->accelerator = "AMD's ROCm";
    }
    if (caller && load_succeeded(caller))
        open_checked_libraries(stack, caller, init);
    stack_finish(stack);
}
