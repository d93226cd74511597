#include "plan/extensions.h"

#include "plan/toolkit.h"

/* One that picks a binary needs it for this very CUDA, or takes the nearest of the family. */
static bool has_binary(const Extension *extension, const Traits *traits, Version cuda) {
    FOR_EACH (own, extension->cudas)
        if (version_agrees(*own, cuda) ||
            (traits->value[TRAIT_NEAREST] && own->part[0] == cuda.part[0] &&
             version_below(*own, cuda)))
            return true;
    return false;
}

/* Its makers try it with the framework's build on PyPI. Any other must have as late a runtime, and
 * would leave the packages that it pins with PyPI's CUDA. */
static bool fits_cuda(Knowledge *knowledge, const Extension *extension, const Build *build) {
    if (extension->from_source)
        return toolkit_can_be_had(build->cuda);
    if (!extension->cudas.count)
        return true;
    const Traits *traits = package_traits(knowledge, extension->package, extension->release);
    if (traits->value[TRAIT_PICK])
        return has_binary(extension, traits, build->cuda);
    Version cuda = extension->cudas.items[0];
    return cuda.part[0] == build->cuda.part[0] &&
           (strlist_contains(build->channels, "pypi") ||
            (!extension->pins.count && !version_below(build->cuda, cuda)));
}

/* The framework's index has builds of it for each CUDA, which the table does not describe. */
static bool comes_from_index(Knowledge *knowledge, const Candidate *candidate,
                             const char *package) {
    return !candidate->conda && row_text(candidate->form, "options") &&
           follows_primary(knowledge, package);
}

/* One that accepts later frameworks too is built for the CUDA versions of the first. */
static bool index_had_cuda(Knowledge *knowledge, const Extension *extension, const Build *build) {
    if (specifier_pin(extension->framework))
        return true;
    Builds builds = builds_of(knowledge, build->package);
    Version first = extension->floor;
    FOR_EACH (earlier, builds)
        if (build_is_release(earlier, first) && version_agrees(earlier->cuda, build->cuda) &&
            strlist_contains(earlier->channels, "index"))
            return true;
    return false;
}

ExtensionChoices extensions_for(Knowledge *knowledge, const Candidate *candidate,
                                const PackageRequest *request) {
    Arena *arena = knowledge_arena(knowledge);
    Extensions all = extensions_of(knowledge, request->name);
    bool from_index = comes_from_index(knowledge, candidate, request->name);
    const char *pinned = candidate_pin(candidate, request->name);
    const Extension *only = pinned ? extension_release(knowledge, request->name, pinned) : NULL;
    const Clause *named = specifier_pin(request->specifier);
    ExtensionChoices choices = {0};
    for (size_t i = all.count; i-- > 0;) {
        const Extension *extension = &all.items[i];
        if (!(pinned ? only && str_equal(extension->release, only->release)
                     : extension_accepts(arena, extension, candidate->release)) ||
            !specifier_contains(arena, request->specifier, &extension->version))
            continue;
        bool fits = from_index ? index_had_cuda(knowledge, extension, &candidate->build)
                               : fits_cuda(knowledge, extension, &candidate->build);
        if (fits &&
            !planning_fact_of_release(knowledge, PLANNING_UNINSTALLABLE, extension->package,
                                      extension->numbers) &&
            (named || !extension_index_needs(knowledge, extension)))
            VEC_PUSH(arena, choices, extension);
    }
    return choices;
}

bool extension_serves(const Extension *extension, const Gpu *gpu) {
    return !extension->archs.count || !gpu->capability ||
           archs_fit(extension->archs, gpu->capability) >= FIT_PTX;
}

bool extension_suits(const Extension *extension, const Platform *platform) {
    return strlist_contains(extension->platforms, platform_name(platform)) &&
           !version_below(platform->glibc.value, extension->glibc);
}

Companion *candidate_take_extension(Knowledge *knowledge, Candidate *candidate,
                                    const Extension *extension) {
    VEC_PUSH(knowledge_arena(knowledge), candidate->companions,
             (Companion){extension->package, extension->release, extension,
                         .from_index = comes_from_index(knowledge, candidate, extension->package)});
    return &candidate->companions.items[candidate->companions.count - 1];
}

static void *order_companions(Knowledge *knowledge) {
    StrList names = planned_companions(knowledge), ordered = {0};
    Table table = knowledge_table(knowledge, "extensions.tsv");
    FOR_EACH (row, table)
        if (row_text(row, "pins"))
            strlist_add_unique(knowledge_arena(knowledge), &ordered, row_text(row, "package"));
    FOR_EACH (name, names)
        strlist_add_unique(knowledge_arena(knowledge), &ordered, *name);
    return arena_copy(knowledge_arena(knowledge), &ordered, sizeof ordered);
}

StrList companions_in_order(Knowledge *knowledge) {
    return *(const StrList *)knowledge_derived(knowledge, "order of companions", order_companions);
}
