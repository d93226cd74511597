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
                             .standing_unknown = true,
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

/* The words below are those of stored snapshots, so they stay when the reports' wording changes. */
static void restore_topics(Gaps gaps) {
    FOR_EACH (gap, gaps) {
        if (!gap->topic && str_starts(gap->why, "the system failed to read it"))
            gap->topic = GAP_READ_FAILURE;
        if (!gap->topic && str_equal(gap->what, "whether the driver answers"))
            gap->topic = GAP_DRIVER_ANSWERS;
    }
}

static void restore_routes(Libraries libraries) {
    static const char *const starts[] = {[ROUTE_PATH] = "its path",
                                         [ROUTE_PRELOAD] = "LD_PRELOAD",
                                         [ROUTE_PRELOAD_FILE] = "/etc/ld.so.preload",
                                         [ROUTE_RPATH] = "the RPATH",
                                         [ROUTE_LIBRARY_PATH] = "LD_LIBRARY_PATH",
                                         [ROUTE_RUNPATH] = "the RUNPATH",
                                         [ROUTE_CACHE] = "ld.so.cache",
                                         [ROUTE_DEFAULT] = "the default folders",
                                         [ROUTE_MAPPED] = "the process's own doing",
                                         [ROUTE_MOUNTED] = "the container toolkit"};
    FOR_EACH (library, libraries)
        for (Route route = ROUTE_PATH; !library->route && route < ARRAY_COUNT(starts); route++)
            if (str_starts(library->via, starts[route]))
                library->route = route;
}

void snapshot_migrate_wording(Snapshot *snapshot) {
    restore_topics(snapshot->host_unchecked);
    restore_topics(snapshot->facts.unchecked);
    restore_routes(snapshot->facts.target.bare);
    FOR_EACH (component, snapshot->facts.target.components)
        restore_routes(component->libraries);
}
