#include "collect/packages/frameworks.h"

static bool takes_from_wheels(const Stack *stack) {
    Loads loads = process_loads(stack->process);
    FOR_EACH (load, loads)
        if (str_contains((*load)->path, "/nvidia/") && (*load)->place.route == ROUTE_PATH)
            return true;
    return false;
}

/* Newer providers start without cuDNN and cuFFT, and open them for the operators that use them. */
static void open_unlinked_libraries(Stack *stack, const Load *provider) {
    static const char *const stems[] = {"libcudnn", "libcufft"};
    bool asks_for_cudnn = version_known(stack->component->cudnn.value);
    for (size_t i = 0; asks_for_cudnn && load_succeeded(provider) && i < ARRAY_COUNT(stems); i++)
        if (!stack_find(stack, stems[i]))
            component_open_cuda_library(stack, stems[i], provider, NEED_FOR_SOME);
}

/* The CUDA provider has no search path of its own. It finds the nvidia-* wheels only if they are
 * loaded already, by preload_dlls() or by torch; the check assumes that the program sees to it. */
static void load_provider(Stack *stack, const char *provider, bool has_torch) {
    const char *init = tree_text(stack->collector->tree, component_file(stack, "__init__.py"));
    bool can_preload = str_contains(init, "def preload_dlls");
    if (can_preload || has_torch)
        component_preload_wheels(
            stack, "libcublasLt libcublas libnvrtc libcurand libcufft libcudart libcudnn",
            NEED_FOR_GPU);
    if (takes_from_wheels(stack))
        stack->component->preload_hint =
            can_preload ? "call onnxruntime.preload_dlls()" : "import torch";
    component_open_module(stack, stack->component->path, "capi/libonnxruntime_providers_shared.so",
                          NEED_FOR_GPU);
    open_unlinked_libraries(stack, stack_open(stack, provider, NULL, NEED_FOR_GPU));
}

/* What the provider links to tells the majors where no file states them. */
static void read_provider_needs(Stack *stack, const char *provider) {
    Component *runtime = stack->component;
    const Summary *summary = summaries_get(stack->collector->summaries, provider, 0);
    FOR_EACH (name, summary->needed) {
        Version major = version_prefix(version_parse(str_after(*name, ".so.")), 1);
        if (str_starts(*name, "libcudart.") && !version_known(runtime->cuda.value))
            component_set_cuda(runtime, major, provider);
        if (str_starts(*name, "libcudnn."))
            runtime->cudnn = (VersionFact){major, provider};
    }
}

void collect_onnxruntime(Stack *stack) {
    Collector *collector = stack->collector;
    Component *runtime = stack->component;
    const char *provider = component_file(stack, "capi/libonnxruntime_providers_cuda.so");
    const char *path = component_file(stack, "capi/build_and_package_info.py");
    const char *info = tree_text(collector->tree, path);
    const char *package = python_assignment(collector->arena, info, "package_name");
    component_open_module(stack, runtime->path, "capi/onnxruntime_pybind11_state*.so",
                          NEED_AT_START);
    /* The CPU package writes over the GPU one's module, and leaves its provider behind. */
    bool for_gpu = package ? str_contains(package, "gpu") : str_ends(runtime->package, "-gpu");
    if (for_gpu || (tree_exists(collector->tree, provider) &&
                    !target_package(stack->target, "onnxruntime-gpu"))) {
        component_set_cuda(runtime,
                           version_parse(python_assignment(collector->arena, info, "cuda_version")),
                           path);
        component_read_cudnn_requirement(stack, runtime->package);
        runtime->cudnn.value = version_prefix(runtime->cudnn.value, 1);
        read_provider_needs(stack, provider);
        load_provider(stack, provider, target_find_package(stack->target, "torch", NULL) != NULL);
    } else {
        runtime->has_cuda = flag_of(false, info ? path : runtime->version.source);
    }
    stack_finish(stack);
}
