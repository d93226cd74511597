#include "facts/snapshot_migrate.h"

#include "base/path.h"

/* One that lies in a wheel of NVIDIA's, the package may load itself. */
static bool is_lacking(const Library *library) {
    FOR_EACH (other, library->others)
        if (other->same_soname && str_contains(other->path, "/nvidia/"))
            return false;
    return true;
}

static bool fails(const StoredExtension *extension) {
    bool failing = extension->undefined.count;
    FOR_EACH (library, extension->missing)
        failing |= is_lacking(library);
    return failing;
}

/* Every variant was stored, whether or not the package would take it. */
static bool has_working_variant(const Component *host, const StoredExtension *extension) {
    FOR_EACH (other, host->stored_extensions)
        if (other->module.path && extension->module.path && !fails(other) &&
            paths_are_variants(other->module.path, extension->module.path))
            return true;
    return false;
}

static Component *component_for(Arena *arena, Target *target, const Component *host,
                                const StoredExtension *extension) {
    FOR_EACH (component, target->components)
        if (component->discovered && str_equal(component->name, extension->package))
            return component;
    const Package *package = target_package(target, extension->package);
    Component *component = VEC_ADD(arena, target->components);
    *component = (Component){.name = extension->package,
                             .package = extension->package,
                             .path = extension->module.path,
                             .is_package = true,
                             .discovered = true,
                             .host = host->name,
                             .release = package ? package->release : NULL,
                             .has_cuda = host->has_cuda,
                             .cuda = host->cuda};
    return component;
}

static void add_extension(Arena *arena, Component *component, const StoredExtension *extension) {
    Library module = extension->module;
    module.own = true;
    VEC_PUSH(arena, component->libraries, module);
    FOR_EACH (library, extension->missing) {
        Library missing = *library;
        missing.of_host = missing.own;
        missing.own = false;
        if (is_lacking(library))
            VEC_PUSH(arena, component->libraries, missing);
    }
    if (extension->undefined.count && !component->undefined.count) {
        component->undefined = extension->undefined;
        component->undefined_in = module.path;
        component->cxx11_abi = extension->cxx11_abi;
    }
}

void snapshot_migrate_extensions(Arena *arena, Target *target) {
    for (size_t i = 0, stored = target->components.count; i < stored; i++) {
        Component host = target->components.items[i];
        target->components.items[i].stored_extensions.count = 0;
        FOR_EACH (extension, host.stored_extensions)
            if (!fails(extension) || !has_working_variant(&host, extension))
                add_extension(arena, component_for(arena, target, &host, extension), extension);
    }
}
