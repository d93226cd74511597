/* Finds every CUDA toolkit, and which of them a build would use. */
#include "base/path.h"
#include "collect/toolchain/parts.h"

#include <errno.h>

/* Adds the toolkit of `nvcc` unless it is known already. False where there is no such program. */
static bool add_nvcc(Collector *collector, Toolchain *toolchain, const char *nvcc,
                     const char *via) {
    FileInfo info;
    if (tree_stat(collector->tree, nvcc, &info) != 0 || info.type != FILE_REGULAR)
        return false;
    const char *real = tree_real_path(collector->tree, nvcc);
    FOR_EACH (known, toolchain->toolkits)
        if (str_equal(real, path_join(collector->arena, known->home, "bin/nvcc")))
            return true;
    Toolkit toolkit = toolkit_examine(collector, nvcc);
    toolkit.via = via;
    FOR_EACH (known, toolchain->toolkits)
        if (str_equal(known->home, toolkit.home))
            return true;
    VEC_PUSH(collector->arena, toolchain->toolkits, toolkit);
    return true;
}

static bool add_home(Collector *collector, Toolchain *toolchain, const char *home,
                     const char *via) {
    const char *nvcc = path_join(collector->arena, home, "bin/nvcc");
    return add_nvcc(collector, toolchain, tree_absolute(collector->tree, nvcc), via);
}

/* CUDA_PATH counts only where CUDA_HOME is unset. */
static void follow_home_variable(Collector *collector, Toolchain *toolchain) {
    const char *variable = build_setting(collector, "CUDA_HOME") ? "CUDA_HOME" : "CUDA_PATH";
    const char *home = build_setting(collector, variable);
    if (!home || add_home(collector, toolchain, home, variable))
        return;
    FileInfo info;
    if (tree_stat(collector->tree, path_join(collector->arena, home, "bin/nvcc"), &info) == EACCES)
        gaps_add_aside(
            collector->arena, collector->unchecked, "the CUDA toolkit",
            str_format(collector->arena, "%s is %s, which cannot be read", variable, home));
    Truth exists = tree_is_directory(collector->tree, home) ? YES : NO;
    toolchain->stray_home = (StrayHome){variable, home, exists};
}

/* The places that torch.utils.cpp_extension tries, in its order. A conda environment counts even
 * where it is not active, since activating it is how one builds in it. */
static void add_reachable(Collector *collector, const Python *python, Toolchain *toolchain) {
    follow_home_variable(collector, toolchain);
    StrList folders = str_split(collector->arena, program_search_path(collector), ":");
    FOR_EACH (folder, folders) {
        const char *nvcc = tree_find_program(collector->tree, *folder, "nvcc");
        if (nvcc)
            add_nvcc(collector, toolchain, nvcc, "PATH");
    }
    if (python->prefix && (str_equal(python->kind, "conda") || str_equal(python->kind, "pixi")))
        add_home(collector, toolchain, python->prefix, "the conda environment");
    add_home(collector, toolchain, "/usr/local/cuda", "the default folder");
}

static void add_homes(Collector *collector, Toolchain *toolchain, StrList homes, const char *via) {
    FOR_EACH (home, homes)
        add_home(collector, toolchain, *home, via);
}

/* Toolkits that a build takes only when it is told to. */
static void add_others(Collector *collector, const Python *python, Toolchain *toolchain) {
    static const char *const usual[] = {"/usr/local/cuda-*", "/opt/cuda", "/opt/cuda-*",
                                        "/usr/lib/nvidia-cuda-toolkit"};
    const char *cuda_path = build_setting(collector, "CUDA_PATH");
    if (cuda_path)
        add_home(collector, toolchain, cuda_path, "CUDA_PATH");
    FOR_EACH (site, python->search_path)
        add_homes(collector, toolchain, tree_glob_in(collector->tree, *site, "nvidia/cu1*"),
                  "a wheel");
    for (size_t i = 0; i < ARRAY_COUNT(usual); i++)
        add_homes(collector, toolchain, tree_glob(collector->tree, usual[i]), "a usual folder");
}

static void read_arch_list(Collector *collector, Toolchain *toolchain) {
    const char *list = build_setting(collector, "TORCH_CUDA_ARCH_LIST");
    if (!list || str_equal(list, "native"))
        return;
    toolchain->archs_source = "TORCH_CUDA_ARCH_LIST";
    toolchain->archs = archs_of_torch_list(collector->arena, list);
}

void collect_toolchain(Collector *collector, const Target *target, Toolchain *toolchain) {
    *toolchain = (Toolchain){.compiling = toolchain->compiling};
    if (target->recipe.kind) /* which compiles with its own */
        return;
    add_reachable(collector, &target->python, toolchain);
    /* torch looks no further than a variable that is set; nvcc and CMake go by PATH. */
    if (toolchain->stray_home.variable && target_component(target, "torch"))
        toolchain->finds_nvcc = flag_of(false, toolchain->stray_home.variable);
    else if (toolchain->toolkits.count)
        toolchain->finds_nvcc = flag_of(true, toolchain->toolkits.items[0].via);
    else
        toolchain->finds_nvcc = flag_of(false, "CUDA_HOME, PATH and /usr/local/cuda");
    add_others(collector, &target->python, toolchain);
    read_arch_list(collector, toolchain);
    collect_compilers(collector, target, toolchain);
}
