#include "plan/installed.h"

#include "packaging/name.h"
#include "packaging/specifier.h"
#include "plan/dependents.h"

#include <string.h>

const char *requirement_name(Arena *arena, const char *requirement) {
    return str_slice(arena, requirement, package_name_length(requirement));
}

const char *requirement_specifier(const char *requirement) {
    return requirement + package_name_length(requirement);
}

const char *requirement_release(Arena *arena, const char *requirement) {
    Specifier specifier = specifier_read(arena, requirement_specifier(requirement));
    const Clause *bound = specifier_pin(specifier);
    FOR_EACH (clause, specifier)
        bound = !bound && clause->kind == CLAUSE_AT_MOST ? clause : bound;
    return bound ? bound->text : NULL;
}

static const Requirement *demand_of(const Package *dependent, const char *name) {
    FOR_EACH (requirement, dependent->requirements)
        if (!requirement->optional && str_equal(requirement->name, name))
            return requirement;
    return NULL;
}

static bool allows(Arena *arena, const char *specifier, const char *release) {
    PackageVersion version;
    return !pep440_parse(arena, release, &version) ||
           specifier_contains(arena, specifier_read(arena, specifier), &version);
}

/* Clauses that shut each other out would make a command that cannot resolve. */
static bool can_both_hold(Arena *arena, const char *a, const char *b) {
    Version floor = version_higher(specifier_floor(specifier_read(arena, a)),
                                   specifier_floor(specifier_read(arena, b)));
    return !version_known(floor) ||
           (specifier_series(arena, specifier_read(arena, a), floor) != NO &&
            specifier_series(arena, specifier_read(arena, b), floor) != NO);
}

const char *within_requirements(const Planner *planner, const char *requirement) {
    Arena *arena = planner->arena;
    const char *name = requirement_name(arena, requirement);
    const Clause *pin = specifier_pin(specifier_read(arena, requirement_specifier(requirement)));
    if (pin && !pin->wildcard)
        return requirement;
    StrList clauses = str_words(arena, requirement_specifier(requirement), ",");
    FOR_EACH (dependent, planner->facts->target.packages) {
        const Requirement *demand = demand_of(dependent, name);
        if (!demand || !can_both_hold(arena, str_join(arena, clauses, ","), demand->specifier))
            continue;
        StrList more = str_words(arena, demand->specifier, ",");
        FOR_EACH (clause, more)
            strlist_add_unique(arena, &clauses, *clause);
    }
    return str_format(arena, "%s%s", name, str_join(arena, clauses, ","));
}

bool meets_requirement(Arena *arena, const Package *package, const char *requirement) {
    return allows(arena, requirement_specifier(requirement), package->release);
}

const Package *required_by(const Planner *planner, const char *name, StrList leaving) {
    FOR_EACH (dependent, planner->facts->target.packages)
        if (demand_of(dependent, name) && !strlist_contains(leaving, dependent->name))
            return dependent;
    return NULL;
}

static bool is_listed(PackageList list, const Package *package) {
    FOR_EACH (listed, list)
        if (*listed == package)
            return true;
    return false;
}

PackageList holders_against(const Planner *planner, const char *name, const char *release) {
    Arena *arena = planner->arena;
    const Target *target = &planner->facts->target;
    const Package *present = target_package(target, name);
    PackageList holders = {0};
    FOR_EACH (dependent, target->packages) {
        const Requirement *demand = demand_of(dependent, name);
        if (present && demand && allows(arena, demand->specifier, present->release) &&
            !allows(arena, demand->specifier, release))
            VEC_PUSH(arena, holders, dependent);
    }
    for (size_t i = 0; i < holders.count; i++)
        FOR_EACH (dependent, target->packages) {
            const Requirement *demand = demand_of(dependent, holders.items[i]->name);
            if (demand && *demand->specifier && !is_listed(holders, dependent))
                VEC_PUSH(arena, holders, dependent);
        }
    return holders;
}

const Component *needed_and_overwritten(const Planner *planner, const Finding *finding,
                                        const char *wheel) {
    Facts facts = *planner->facts;
    Planner narrowed = *planner;
    narrowed.facts = &facts;
    facts.target.components = (Components){0};
    FOR_EACH (component, planner->facts->target.components)
        if (!component->dispensable)
            VEC_PUSH(planner->arena, facts.target.components, *component);
    return overwritten_by_wheel(&narrowed, finding, wheel);
}

PackageList rival_wheels_of(const Planner *planner, const Package *wheel) {
    PackageList rivals = {0};
    const char *suffix = strrchr(wheel->name, '-');
    if (!suffix || !package_traits(planner->knowledge, wheel->name, NULL)->value[TRAIT_ONE_FOLDER])
        return rivals;
    const char *family =
        str_format(planner->arena, "%.*s-cu", (int)(suffix - wheel->name), wheel->name);
    /* Two major versions of a library have different file names. */
    FOR_EACH (other, planner->facts->target.packages)
        if (str_starts(other->name, family) && !str_equal(other->name, wheel->name) &&
            str_equal(other->site, wheel->site) &&
            version_parse(other->release).part[0] == version_parse(wheel->release).part[0])
            VEC_PUSH(planner->arena, rivals, other);
    return rivals;
}
