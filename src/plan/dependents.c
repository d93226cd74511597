#include "plan/dependents.h"

/* Its requirement on `package` that shuts the release out, or NULL. */
static const Requirement *refusal_of(Arena *arena, const Package *dependent, const char *package,
                                     const char *release) {
    PackageVersion version;
    FOR_EACH (requirement, dependent->requirements)
        if (!requirement->optional && str_equal(requirement->name, package) &&
            pep440_parse(arena, release, &version) &&
            !specifier_contains(arena, specifier_read(arena, requirement->specifier), &version))
            return requirement;
    return NULL;
}

const char *broken_requirement(const Planner *planner, const char *package, const char *release) {
    FOR_EACH (dependent, planner->facts->target.packages) {
        const Requirement *refusal = refusal_of(planner->arena, dependent, package, release);
        if (refusal)
            return str_format(planner->arena, "%s requires %s%s", dependent->name, package,
                              refusal->specifier);
    }
    return NULL;
}

const char *any_release_of(Arena *arena, const Package *package) {
    return package->extras.count
               ? str_format(arena, "%s[%s]", package->name, str_join(arena, package->extras, ","))
               : package->name;
}

bool moves_with(Knowledge *knowledge, const Candidate *candidate, const char *package) {
    FOR_EACH (companion, candidate->companions)
        if (str_equal(companion->name, package))
            return true;
    const Traits *traits = package_traits(knowledge, package, NULL);
    return strlist_contains(candidate->carried, package) ||
           str_equal(traits->value[TRAIT_PART_OF], candidate->build.package) ||
           str_equal(traits->value[TRAIT_FRAMEWORK], candidate->build.package);
}

static bool changes_cuda(const Component *component, const Candidate *candidate) {
    return !version_agrees(version_prefix(component->cuda.value, 1), candidate->build.cuda) &&
           version_known(component->cuda.value);
}

static bool is_built_for_present(Knowledge *knowledge, const Component *component,
                                 const Component *present, const Candidate *candidate) {
    const Traits *traits = component_traits(knowledge, component);
    /* One that picks a binary follows its host; one whose host is only a row's merely imports it.
     */
    if (!str_equal(component->host, present->name) || component->dispensable ||
        traits->value[TRAIT_PICK] || traits->value[TRAIT_HOST])
        return false;
    return changes_cuda(component, candidate) ||
           !version_agrees(version_prefix(present->version.value, 2), candidate->release);
}

static bool requires_present(const Planner *planner, const Package *dependent,
                             const Component *present, const Candidate *candidate) {
    Arena *arena = planner->arena;
    /* The build for another CUDA has another name, which meets no requirement on this one. */
    bool renamed =
        changes_cuda(present, candidate) &&
        planning_matches(planner->knowledge, PLANNING_PER_CUDA, present->name, present->package);
    FOR_EACH (requirement, dependent->requirements)
        if (renamed && !requirement->optional && str_equal(requirement->name, present->package))
            return true;
    const char *release = str_format(arena, "%s+cu%d%d", candidate->release.text,
                                     candidate->build.cuda.part[0], candidate->build.cuda.part[1]);
    return refusal_of(arena, dependent, present->package, release);
}

/* The tables would have had a release of it for the candidate, if there were one. */
static bool is_left_behind(Knowledge *knowledge, const Component *component,
                           const Component *present) {
    return !component->dispensable && !component->from_conda &&
           is_primary(knowledge, present->name) &&
           extension_release(knowledge, component->name, component->release);
}

Dependents dependents_of_build(const Planner *planner, const Component *present,
                               const Candidate *candidate) {
    Knowledge *knowledge = planner->knowledge;
    const Target *target = &planner->facts->target;
    Dependents dependents = {0};
    FOR_EACH (component, target->components)
        if ((is_built_for_present(knowledge, component, present, candidate) ||
             is_left_behind(knowledge, component, present)) &&
            !moves_with(knowledge, candidate, component->name))
            strlist_add_unique(planner->arena, &dependents.stranded, component->name);
    FOR_EACH (package, target->packages) {
        if (!requires_present(planner, package, present, candidate) ||
            moves_with(knowledge, candidate, package->name) ||
            strlist_contains(dependents.stranded, package->name))
            continue;
        bool replaceable = !package->from_conda && !candidate->conda && !package->unlisted &&
                           !package->direct && !is_extension(knowledge, package->name) &&
                           !target_component(target, package->name);
        strlist_add_unique(planner->arena, replaceable ? &dependents.holders : &dependents.stranded,
                           replaceable ? any_release_of(planner->arena, package) : package->name);
    }
    return dependents;
}

const Component *overwritten_by_wheel(const Planner *planner, const Finding *finding,
                                      const char *wheel) {
    const Target *target = &planner->facts->target;
    if (!finding->package ||
        !package_traits(planner->knowledge, wheel, NULL)->value[TRAIT_ONE_FOLDER])
        return NULL;
    FOR_EACH (component, target->components) {
        if (str_equal(component->package, finding->package) ||
            !version_known(component->cuda.value))
            continue;
        FOR_EACH (library, component->libraries) {
            const char *own = library_wheel(planner->arena, library->kind, component->cuda.value);
            if (library->state == LIBRARY_OK && own && !str_equal(own, wheel) &&
                str_starts(wheel, str_format(planner->arena, "%s-cu", library->kind.wheel)) &&
                target_package(target, own))
                return component;
        }
    }
    return NULL;
}
