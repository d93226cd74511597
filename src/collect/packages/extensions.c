/* Compiled modules of other packages that link to torch, each loaded into torch's process. */
#include "base/path.h"
#include "collect/packages/frameworks.h"
#include "collect/python/python.h"
#include "collect/stack/copies.h"
#include "collect/stack/unresolved.h"

#include <string.h>

/* Bounds on the search of a source folder, which may hold a data set. */
enum { DEEPEST_FOLDER = 3, MOST_ENTRIES = 4000, MOST_UNDEFINED = 32 };

/* Packages with hundreds of modules, none of which links to torch. */
static const char *const unrelated[] = {
    "torch",        "nvidia-*", "cuda-*",   "cupy*", "jax*",   "tensorflow*",
    "onnxruntime*", "triton",   "numpy",    "scipy", "pandas", "pyarrow",
    "scikit-*",     "pillow",   "opencv-*", "pyqt*", "vtk"};

/* The libraries of torch that extensions link to, in any release. */
static bool is_torch_library(const char *name) {
    static const char *const stems[] = {"libtorch.so",        "libtorch_cpu.so", "libtorch_cuda*",
                                        "libtorch_python.so", "libc10*",         "libcaffe2*"};
    for (size_t i = 0; i < ARRAY_COUNT(stems); i++)
        if (str_matches(name, stems[i]))
            return true;
    return false;
}

/* A name in one of torch's namespaces: _ZN3c10..., _ZNK2at..., _ZTIN5torch... */
static bool is_torch_symbol(const char *name) {
    static const char *const starts[] = {"3c10", "2at", "5torch", "6caffe2"};
    if (!str_starts(name, "_Z"))
        return str_starts(name, "THP") || str_starts(name, "THC") ||
               str_starts(name, "aoti_torch_") || str_starts(name, "torch_");
    const char *scope = name + 2 + strspn(name + 2, "NKRTIVS");
    for (size_t i = 0; i < ARRAY_COUNT(starts); i++)
        if (str_starts(scope, starts[i]))
            return true;
    return false;
}

static bool links_to_torch(Collector *collector, const char *path) {
    const Summary *summary = summaries_get(collector->summaries, path, 0);
    if (summary->state == BINARY_DAMAGED || summary->state == BINARY_UNREADABLE) {
        gaps_add(collector->arena, collector->unchecked, path,
                 str_format(collector->arena, "it %s", summary->problem));
        return false;
    }
    FOR_EACH (name, summary->needed)
        if (is_torch_library(*name))
            return true;
    return false;
}

static size_t first_torch_load(const Stack *stack) {
    Loads loads = process_loads(stack->process);
    size_t position = 0;
    while (position + 1 < loads.count && !is_torch_library(path_name(loads.items[position]->name)))
        position++;
    return position;
}

static void find_undefined(Stack *stack, const Load *module, Extension *extension) {
    Collector *collector = stack->collector;
    const Summary *summary = summaries_get(collector->summaries, module->path, PART_IMPORTS);
    size_t first = first_torch_load(stack);
    FOR_EACH (import, summary->imports) {
        if (!is_torch_symbol(import->name))
            continue;
        if (str_contains(import->name, "__cxx11") || str_contains(import->name, "B5cxx11"))
            extension->cxx11_abi = YES;
        else if (extension->cxx11_abi == UNKNOWN &&
                 (str_ends(import->name, "Ss") || str_contains(import->name, "RKSs")))
            extension->cxx11_abi = NO;
        if (extension->undefined.count < MOST_UNDEFINED &&
            !process_may_define(collector, stack->process, import->name, first))
            VEC_PUSH(collector->arena, extension->undefined, import->name);
    }
}

static void examine(Stack *stack, const char *package, const char *path) {
    Collector *collector = stack->collector;
    FOR_EACH (known, stack->component->extensions)
        if (str_equal(known->module.path, path))
            return;
    size_t first = process_loads(stack->process).count;
    const Load *module = stack_open(stack, path, NULL, NEED_AT_START);
    Extension extension = {package, stack_library(stack, module, NEED_AT_START)};
    Loads loads = process_loads(stack->process);
    bool all_in_view = true;
    FOR_EACH (name, module->summary->needed) {
        const Load *needed = process_find(stack->process, *name);
        LibraryRole role = library_kind(collector->knowledge, *name).role;
        all_in_view &= needed || is_system_runtime(*name);
        /* A package may load its other libraries itself; torch's and CUDA's it expects to find. */
        if (needed || (!is_torch_library(*name) && role <= ROLE_DRIVER))
            continue;
        const Load *absent = stack_open(stack, *name, module, NEED_AT_START);
        Library missing = stack_library(stack, absent, NEED_AT_START);
        missing.own = role == ROLE_NONE;
        copies_find(stack, absent, &missing);
        VEC_PUSH(collector->arena, extension.missing, missing);
    }
    /* A library that was not found may define what looks like a symbol of torch's. */
    if (loads.count > first && all_in_view)
        find_undefined(stack, module, &extension);
    stack_read_code(stack, &extension.module);
    stack_unload(stack, first);
    VEC_PUSH(collector->arena, stack->component->extensions, extension);
}

/* A module built for another Python is never imported. */
static bool is_importable(const Stack *stack, const char *path) {
    Version python = stack->target->python.version.value;
    Version tag = version_parse(str_after(path_name(path), ".cpython-"));
    const char *ours = str_format(stack->collector->arena, "%d%d", python.part[0], python.part[1]);
    return str_ends(path, ".so") && (!version_known(tag) || str_equal(tag.text, ours));
}

static bool consider(Stack *stack, const char *package, const char *path) {
    bool linked = is_importable(stack, path) && links_to_torch(stack->collector, path);
    if (linked)
        examine(stack, package, path);
    return linked;
}

static void search_record(Stack *stack, const Distribution *distribution) {
    Collector *collector = stack->collector;
    for (size_t i = 0; i < ARRAY_COUNT(unrelated); i++)
        if (str_matches(distribution->name, unrelated[i]))
            return;
    if (str_contains(distribution_file(collector, distribution, "WHEEL"), "-none-any"))
        return;
    const char *record = distribution_file(collector, distribution, "RECORD");
    for (const char *end = record; (end = str_after(end, ".so,"));) {
        const char *start = end;
        while (start > record && start[-1] != '\n')
            start--;
        const char *name = str_slice(collector->arena, start, (size_t)(end - start) - 1);
        if (consider(stack, distribution->name,
                     path_join(collector->arena, distribution->site, name)))
            packages_add(collector, distribution, stack->target);
    }
}

/* Editable installs and eggs list no files, so their folders are searched. */
static void search_folder(Stack *stack, const char *root, int deepest) {
    Collector *collector = stack->collector;
    StrList level = {0};
    VEC_PUSH(collector->arena, level, root);
    size_t seen = 0;
    bool is_package =
        tree_exists(collector->tree, path_join(collector->arena, root, "__init__.py"));
    for (int depth = 0; depth <= deepest; depth++) {
        StrList next = {0}, names;
        FOR_EACH (folder, level) {
            tree_list(collector->tree, *folder, &names);
            FOR_EACH (name, names) {
                if (!str_ends(*name, ".so") &&
                    (depth == deepest || strchr(*name, '.') || seen++ > MOST_ENTRIES))
                    continue;
                const char *path = path_join(collector->arena, *folder, *name);
                const char *top = path + strlen(root) + 1;
                if (str_ends(*name, ".so"))
                    consider(stack,
                             is_package ? path_name(root)
                                        : str_slice(collector->arena, top, strcspn(top, "./")),
                             path);
                else if (tree_exists(collector->tree,
                                     path_join(collector->arena, path, "__init__.py")))
                    VEC_PUSH(collector->arena, next, path);
            }
        }
        level = next;
    }
}

static bool torch_is_whole(const Component *torch) {
    bool any = false;
    FOR_EACH (library, torch->libraries) {
        if (library->own && library->state != LIBRARY_OK)
            return false;
        any |= library->own;
    }
    return any;
}

void collect_extensions(Stack *stack, Distributions distributions) {
    Collector *collector = stack->collector;
    if (!torch_is_whole(stack->component))
        return;
    FOR_EACH (distribution, distributions)
        search_record(stack, distribution);
    FOR_EACH (entry, stack->target->python.search_path) {
        if (path_within(stack->component->path, *entry) && !str_ends(*entry, "-packages"))
            continue; /* torch's own source */
        search_folder(stack, *entry, str_ends(*entry, "-packages") ? 0 : DEEPEST_FOLDER);
        StrList finders = tree_glob_in(collector->tree, *entry, "__editable___*_finder.py");
        FOR_EACH (finder, finders) {
            StrList folders = python_editable_folders(collector, *finder);
            FOR_EACH (folder, folders)
                if (!path_within(*folder, path_parent(collector->arena, stack->component->path)))
                    search_folder(stack, *folder, DEEPEST_FOLDER);
        }
    }
}
