#include "facts/target.h"

const Component *target_component(const Target *target, const char *name) {
    FOR_EACH (component, target->components)
        if (str_equal(component->name, name))
            return component;
    return NULL;
}

const Package *target_package(const Target *target, const char *name) {
    FOR_EACH (package, target->packages)
        if (str_equal(package->name, name))
            return package;
    return NULL;
}

const Package *target_find_package(const Target *target, const char *pattern, const char *site) {
    FOR_EACH (package, target->packages)
        if (str_matches(package->name, pattern) && (!site || str_equal(package->site, site)))
            return package;
    return NULL;
}

const Traits *component_traits(Knowledge *knowledge, const Component *component) {
    const char *name = component->discovered ? component->package : component->name;
    return package_traits(knowledge, component->is_package ? name : NULL,
                          component->version.value.text);
}

const Component *target_main_component(const Target *target) {
    FOR_EACH (component, target->components)
        if (!component->discovered)
            return component;
    return NULL;
}

const Component *target_component_with(Knowledge *knowledge, const Target *target,
                                       TraitKind trait) {
    FOR_EACH (component, target->components)
        if (component_traits(knowledge, component)->value[trait])
            return component;
    return NULL;
}

const Library *component_library(const Component *component, const char *id) {
    FOR_EACH (library, component->libraries)
        if (str_equal(library->kind.id, id))
            return library;
    return NULL;
}

const char *component_title(Arena *arena, const Component *component) {
    if (!component->release)
        return component->name;
    return str_format(arena, "%s %s", component->name, component->release);
}

const Library *target_simulator(const Target *target) {
    FOR_EACH (component, target->components)
        FOR_EACH (library, component->libraries)
            if (library->flavour == FLAVOUR_SIMULATOR)
                return library;
    return NULL;
}

bool component_has_code(const Component *component) {
    FOR_EACH (library, component->libraries)
        if (library->own && library->code.groups.count)
            return true;
    return false;
}

Target target_with_build(Arena *arena, const Target *target, const Component *component,
                         const Build *build) {
    static const char source[] = "the table of releases";
    Target changed = *target;
    VEC_DETACH(arena, changed.components);
    Component *built = &changed.components.items[component - target->components.items];
    if (!version_agrees(built->cuda.value, build->cuda) || built->cuda.value.count < 2)
        built->cuda = (VersionFact){build->cuda, source};
    built->has_cuda = flag_of(true, source);
    built->accelerator = NULL;
    built->numpy = (VersionFact){0};
    built->libraries = (Libraries){0};
    const Library *driver = component_library(component, "cuda-driver");
    if (driver)
        VEC_PUSH(arena, built->libraries, *driver);
    if (build->archs.count) {
        Library code = {.name = component->name,
                        .own = true,
                        .coverage = COVER_MOST,
                        .code.bytes = 1,
                        .code_source = source};
        VEC_PUSH(arena, code.code.groups, (CodeGroup){build->archs, 1});
        VEC_PUSH(arena, built->libraries, code);
    }
    /* What was built on the old one goes with it. The frameworks come first, and keep their places.
     */
    size_t kept = 0;
    FOR_EACH (other, changed.components)
        if (!str_equal(other->host, component->name))
            changed.components.items[kept++] = *other;
    changed.components.count = kept;
    return changed;
}

const char *image_kind_name(ImageKind kind) {
    static const char *const names[] = {NULL, "docker", "apptainer", "wheel", "conda"};
    return names[kind];
}
