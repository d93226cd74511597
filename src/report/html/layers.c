#include "report/html/layers.h"

#include "report/names.h"
#include "report/outline.h"

Link link_of(const Finding *finding) {
    Link link = cause_descriptor(finding->cause)->link;
    /* The code that does not suit the GPU may be a library's, under a component whose own does. */
    if (link.lower == LAYER_GPU && link.upper == LAYER_COMPONENT &&
        finding->culprit == CULPRIT_LIBRARY_CODE)
        link.upper = LAYER_LIBRARIES;
    return link;
}

const char *layer_name(Layer layer) {
    static const char *const names[] = {"GPU", "driver", "runtime", "libraries", "framework"};
    return names[layer];
}

/* "cuDNN 9.1", where the version is known. */
static void add_version(Arena *arena, StrList *contents, const char *name, Version version) {
    if (version_known(version))
        strlist_add_unique(arena, contents, str_format(arena, "%s %s", name, version.text));
}

static void add_gpus(Arena *arena, StrList *contents, const Host *host) {
    FOR_EACH (gpu, host->gpus)
        strlist_add_unique(arena, contents, gpu_name(gpu));
}

static void add_driver(Arena *arena, StrList *contents, const Driver *driver) {
    if (version_known(driver->version.value))
        VEC_PUSH(arena, *contents, version_name(arena, driver->version.value));
    add_version(arena, contents, "up to CUDA", driver->cuda.value);
}

static void add_runtimes(Arena *arena, StrList *contents, const Diagnosis *diagnosis) {
    const Facts *facts = &diagnosis->facts;
    FOR_EACH (component, facts->target.components) {
        if (component->dispensable || component->host) /* its host's runtime is the stack's */
            continue;
        const Library *loaded = component_library(component, "cudart");
        bool read = loaded && version_known(loaded->version);
        add_version(arena, contents, "CUDA",
                    version_prefix(read ? loaded->version : component->cuda.value, 2));
    }
    const Toolkit *toolkit = toolchain_toolkit(&facts->toolchain);
    /* One that merely lies on the machine is no part of the stack. */
    if (toolkit && (diagnosis->from_text || facts->toolchain.compiling.state == YES))
        add_version(arena, contents, "toolkit", toolkit->version.value);
}

static void add_libraries(Arena *arena, StrList *contents, const Facts *facts) {
    StrList named = {0};
    FOR_EACH (component, facts->target.components)
        FOR_EACH (library, component->libraries) {
            const LibraryKind *kind = &library->kind;
            if (component->dispensable || (kind->role != ROLE_CORE && kind->role != ROLE_FEATURE) ||
                !version_known(library->version) || strlist_contains(named, kind->id))
                continue;
            VEC_PUSH(arena, named, kind->id);
            VEC_INSERT(arena, *contents, str_equal(kind->id, "cudnn") ? 0 : contents->count,
                       str_format(arena, "%s %s", kind->title,
                                  version_name(arena, version_prefix(library->version, 2))));
        }
    if (!strlist_contains(named, "cudnn"))
        add_version(arena, contents, "cuDNN", facts->reported.some_cudnn.value);
}

static void add_components(Arena *arena, StrList *contents, const Target *target) {
    ComponentList components = components_by_standing(arena, target);
    FOR_EACH (component, components)
        if (!(*component)->anonymous)
            strlist_add_unique(arena, contents, component_title(arena, *component));
}

bool layer_is_absent(const Facts *facts, Layer layer) {
    const Host *host = &facts->host;
    const Driver *driver = &host->driver;
    if (layer == LAYER_GPU)
        return !host->gpus.count && host->has_nvidia_gpu.state == NO &&
               !target_is_simulated(&facts->target);
    return layer == LAYER_DRIVER && driver->installed.state == NO &&
           !version_known(driver->version.value) && !version_known(driver->cuda.value);
}

StrList layer_contents(Arena *arena, const Diagnosis *diagnosis, Layer layer) {
    const Facts *facts = &diagnosis->facts;
    StrList contents = {0};
    if (layer_is_absent(facts, layer))
        VEC_PUSH(arena, contents, "none");
    else if (layer == LAYER_GPU && target_is_simulated(&facts->target))
        VEC_PUSH(arena, contents, "GPGPU-Sim");
    else if (layer == LAYER_GPU)
        add_gpus(arena, &contents, &facts->host);
    else if (layer == LAYER_DRIVER)
        add_driver(arena, &contents, &facts->host.driver);
    else if (layer == LAYER_RUNTIME)
        add_runtimes(arena, &contents, diagnosis);
    else if (layer == LAYER_LIBRARIES)
        add_libraries(arena, &contents, facts);
    else
        add_components(arena, &contents, &facts->target);
    return contents;
}
