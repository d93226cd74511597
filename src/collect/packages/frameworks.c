#include "collect/packages/frameworks.h"

#include "base/path.h"
#include "collect/python/python.h"
#include "packaging/specifier.h"

#include <string.h>

typedef struct {
    const char *name;          /* also the module's */
    const char *distributions; /* patterns, the likeliest to hold the GPU build first */
    const char *own_libraries; /* patterns */
    Coverage coverage;
    void (*collect)(Stack *stack, Distributions distributions);
} ComponentKind;

static const ComponentKind kinds[] = {
    {"torch", "torch", "libtorch* libc10* libcaffe2* libATen* libTH* libshm.so _C.*", COVER_MOST,
     collect_torch},
    {"tensorflow", "tensorflow-gpu tensorflow tf-nightly* tensorflow-cpu* tensorflow-rocm",
     "libtensorflow* *_pywrap_tensorflow*", COVER_MOST, collect_tensorflow},
    {"jax", "jax", "xla_cuda_plugin.so xla_extension.so", COVER_MOST, collect_jax},
    {"cupy", "cupy-cuda* cupy cupy-rocm*", "*.cpython-*", COVER_ANY, collect_cupy},
    {"onnxruntime", "onnxruntime-gpu onnxruntime onnxruntime-*", "*onnxruntime*", COVER_ANY,
     collect_onnxruntime},
};

const char *component_file(const Stack *stack, const char *name) {
    return path_join(stack->collector->arena, stack->component->path, name);
}

const char *python_assignment(Arena *arena, const char *text, const char *name) {
    const char *plain = str_field(arena, text, name, '=');
    const char *annotated = str_field(arena, text, name, ':');
    return plain || !annotated ? plain : str_field(arena, strchr(annotated, '='), "", '=');
}

void component_set_release(Component *component, const char *release, const char *source) {
    if (!version_known(version_parse(release)))
        return;
    component->release = release;
    component->version = (VersionFact){version_parse(release), source};
}

void component_set_cuda(Component *component, Version cuda, const char *source) {
    component->has_cuda = flag_of(true, source);
    component->cuda = (VersionFact){version_prefix(cuda, 2), source};
}

void component_read_cudnn_requirement(Stack *stack, const char *package_pattern) {
    FOR_EACH (package, stack->target->packages) {
        if (!str_matches(package->name, package_pattern))
            continue;
        FOR_EACH (requirement, package->requirements)
            if (str_starts(requirement->name, "nvidia-cudnn") &&
                !version_known(stack->component->cudnn.value))
                stack->component->cudnn =
                    (VersionFact){specifier_floor(specifier_read(stack->collector->arena,
                                                                 requirement->specifier)),
                                  package->source};
        return;
    }
}

const Load *component_open_module(Stack *stack, const char *folder, const char *pattern,
                                  Need need) {
    Arena *arena = stack->collector->arena;
    const Load *load = stack_open_match(stack, folder, pattern, need);
    const Package *package = target_package(stack->target, stack->component->package);
    if (load || !package)
        return load;
    const char *wanted = path_join(arena, folder, pattern);
    const char *record = path_join(arena, package->source, "RECORD");
    StrList lines = str_words(arena, tree_text(stack->collector->tree, record), "\n");
    FOR_EACH (line, lines) {
        if (!str_contains(*line, ".so"))
            continue;
        const char *path =
            path_join(arena, package->site, str_slice(arena, *line, strcspn(*line, ",")));
        if (str_matches(path, wanted))
            return stack_open(stack, path, NULL, need);
    }
    return NULL;
}

static const char *soname_for(Stack *stack, const char *stem) {
    const Component *component = stack->component;
    if (!str_equal(stem, "libcudnn"))
        return library_soname(stack->collector->knowledge, stem, component->cuda.value);
    int major = component->cudnn.value.part[0];
    return major ? str_format(stack->collector->arena, "libcudnn.so.%d", major) : NULL;
}

void component_open_cuda_library(Stack *stack, const char *stem, const Load *caller, Need need) {
    const char *soname = soname_for(stack, stem);
    if (soname)
        stack_open(stack, soname, caller, need);
    else
        gaps_add(stack->collector->arena, stack->collector->unchecked,
                 str_format(stack->collector->arena, "%s for %s", stem, stack->component->name),
                 "which version this build loads is not known");
}

void component_preload_wheels(Stack *stack, const char *stems, Need need) {
    StrList list = str_words(stack->collector->arena, stems, " ");
    FOR_EACH (stem, list) {
        const char *soname = soname_for(stack, *stem);
        if (soname)
            stack_open_from_wheel(stack, "*", soname, need);
    }
}

static const Distribution *distribution_of(Arena *arena, const ComponentKind *kind,
                                           Distributions all, const char *site) {
    StrList patterns = str_words(arena, kind->distributions, " ");
    FOR_EACH (pattern, patterns) {
        const Distribution *found = distributions_find(all, *pattern, site);
        if (found)
            return found;
    }
    return NULL;
}

/* The folder that the running process had imported the component from, or NULL. */
static const char *imported_folder(Collector *collector, const ComponentKind *kind) {
    Arena *arena = collector->arena;
    FOR_EACH (path, collector->mapped)
        for (const char *folder = *path; strlen(folder) > 1; folder = path_parent(arena, folder))
            if (str_equal(path_name(folder), kind->name) &&
                !str_contains(*path + strlen(folder), "-packages/") &&
                tree_exists(collector->tree, path_join(arena, folder, "__init__.py")))
                return folder;
    return NULL;
}

/* jax's own folder holds no compiled code. */
static bool was_imported(Collector *collector, const ComponentKind *kind) {
    FOR_EACH (path, collector->mapped)
        if (str_equal(kind->name, "jax") && str_contains(*path, "/jaxlib/"))
            return true;
    return imported_folder(collector, kind) != NULL;
}

static const char *component_folder(Collector *collector, const Target *target,
                                    const ComponentKind *kind) {
    const char *expected = python_find_module(collector, &target->python, kind->name);
    const char *actual = imported_folder(collector, kind);
    bool agree =
        !actual || (expected && str_equal(tree_real_path(collector->tree, expected), actual));
    return agree ? expected : actual;
}

static void collect_one(Collector *collector, const Host *host, Target *target,
                        const ComponentKind *kind, Distributions all) {
    Arena *arena = collector->arena;
    const char *folder = component_folder(collector, target, kind);
    const Distribution *distribution =
        distribution_of(arena, kind, all, folder ? path_parent(arena, folder) : NULL);
    if (!folder) {
        if (distribution)
            gaps_add(arena, collector->unchecked, distribution->name,
                     str_format(arena, "%s is there, but its module is not on sys.path",
                                distribution->metadata));
        return;
    }
    distribution = distribution ? distribution : distribution_of(arena, kind, all, NULL);
    Component component = {
        .name = kind->name, .path = folder, .is_package = true, .package = kind->name};
    if (distribution) {
        component.package = distribution->name;
        component.from_conda =
            str_starts(distribution_file(collector, distribution, "INSTALLER"), "conda");
        component_set_release(&component, distribution->release, distribution->metadata);
    }
    const char *interpreter = target->python.interpreter;
    bool starts = interpreter && summaries_get(collector->summaries, interpreter, 0)->loadable;
    Stack stack = stack_start(collector, host, target, &component, starts ? interpreter : NULL);
    stack.own_patterns = str_words(arena, kind->own_libraries, " ");
    stack.own_coverage = kind->coverage;
    kind->collect(&stack, all);
    if (component.has_cuda.state == UNKNOWN)
        gaps_add(arena, collector->unchecked,
                 str_format(arena, "whether %s is built for CUDA", kind->name),
                 str_format(arena, "%s lacks the files that would say", folder));
    VEC_PUSH(arena, target->components, component);
}

void collect_components(Collector *collector, const Host *host, Target *target) {
    Distributions all = distributions_list(collector, &target->python);
    packages_add_relevant(collector, all, target);
    /* A component that the process did not import has no part in its failure. */
    bool any_imported = false;
    for (size_t i = 0; i < ARRAY_COUNT(kinds); i++)
        any_imported |= was_imported(collector, &kinds[i]);
    for (size_t i = 0; i < ARRAY_COUNT(kinds); i++)
        if (!any_imported || was_imported(collector, &kinds[i]))
            collect_one(collector, host, target, &kinds[i], all);
}
