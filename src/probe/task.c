#include "probe/task.h"

#include "base/path.h"
#include "binary/fatbin.h"

#include <inttypes.h>

static bool can_open(const Library *library) {
    return library->state == LIBRARY_OK && library->path;
}

static const Library *library_with_stem(Arena *arena, Libraries libraries, const char *stem) {
    FOR_EACH (library, libraries)
        if (can_open(library) && str_starts(library->name, stem) &&
            str_equal(library_stem(arena, library->name), stem))
            return library;
    return NULL;
}

static const Library *main_code(const Framework *framework) {
    const Library *largest = NULL;
    FOR_EACH (library, framework->libraries)
        if (library->own && can_open(library) && library->code.groups.count &&
            (!largest || library->code.bytes > largest->code.bytes))
            largest = library;
    return largest;
}

Errands errands_of(Arena *arena, const Target *target) {
    Errands errands = {0};
    if (target_is_simulated(target))
        return errands;
    FOR_EACH (framework, target->frameworks) {
        Libraries all = framework->libraries;
        const Library *driver = library_with_stem(arena, all, "libcuda");
        if (driver && framework->has_cuda.state != NO)
            VEC_PUSH(arena, errands,
                     (Errand){framework, driver, library_with_stem(arena, all, "libcudart"),
                              library_with_stem(arena, all, "libcublas"),
                              library_with_stem(arena, all, "libcudnn"), main_code(framework)});
    }
    const Library *bare = library_with_stem(arena, target->bare, "libcuda");
    if (bare)
        VEC_PUSH(arena, errands, (Errand){NULL, bare});
    return errands;
}

const Library *errand_library(const Errand *errand, StepKind kind) {
    switch (kind) {
    case STEP_NVML:
        return NULL;
    case STEP_FATBIN:
        return errand->code;
    case STEP_RUNTIME:
        return errand->runtime;
    case STEP_CUBLAS:
        return errand->cublas;
    default:
        return kind >= STEP_CUDNN ? errand->cudnn : errand->driver;
    }
}

static void add(Arena *arena, StrList *words, const char *name, const char *value) {
    VEC_PUSH(arena, *words, name);
    VEC_PUSH(arena, *words, value);
}

/* `needs` lists ids of data/libraries.tsv, each after those that it needs itself. */
static void add_library(Arena *arena, StrList *words, const Errand *errand, const char *name,
                        const Library *library, const char *needs) {
    if (!library)
        return;
    StrList ids = str_words(arena, needs, " ");
    FOR_EACH (id, ids)
        FOR_EACH (other, errand->framework->libraries)
            if (other != library && can_open(other) && str_equal(other->kind.id, *id) &&
                !(str_equal(*id, "cudnn") && other->need == NEED_FOR_SOME))
                add(arena, words, str_format(arena, "%s-needs", name), other->path);
    add(arena, words, name, library->path);
}

/* A file of kernels for one GPU alone would fail on others, so take one that is like most. */
static void add_fatbin(Arena *arena, Tree *tree, StrList *words, const Library *library) {
    const CodeGroup *commonest = &library->code.groups.items[0];
    FOR_EACH (group, library->code.groups)
        if (group->containers > commonest->containers)
            commonest = group;
    File file;
    if (tree_open(tree, library->path, &file) != 0)
        return;
    Extent extent = fatbin_find(arena, &file, commonest->archs);
    file_close(&file);
    if (!extent.size)
        return;
    add(arena, words, "fatbin", library->path);
    add(arena, words, "offset", str_format(arena, "%" PRIu64, extent.offset));
    add(arena, words, "size", str_format(arena, "%" PRIu64, extent.size));
}

static const char *nvml_for(Arena *arena, Tree *tree, const Library *driver) {
    static const char name[] = "libnvidia-ml.so.1";
    const char *beside = path_join(arena, path_parent(arena, driver->path), name);
    return tree_exists(tree, beside) ? beside : name;
}

StrList errand_words(Arena *arena, Tree *tree, const Errand *errand, bool whole) {
    StrList words = {0};
    VEC_PUSH(arena, words, "whycuda-probe");
    add(arena, &words, "driver", errand->driver->path);
    add(arena, &words, "nvml", nvml_for(arena, tree, errand->driver));
    if (!whole)
        return words;
    if (errand->code)
        add_fatbin(arena, tree, &words, errand->code);
    add_library(arena, &words, errand, "runtime", errand->runtime, "");
    add_library(arena, &words, errand, "cublas", errand->cublas, "nvjitlink cublaslt");
    add_library(arena, &words, errand, "cudnn", errand->cudnn, "cublaslt cublas nvrtc cudnn");
    return words;
}
