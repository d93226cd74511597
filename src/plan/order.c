#include "plan/order.h"

#include "packaging/name.h"
#include "plan/dependents.h"

typedef struct {
    const Planner *planner;
    Arena *arena;
    Order order;
} Draft;

static void add_note(Draft *draft, const char *note) {
    strlist_add_unique(draft->arena, &draft->order.notes, note);
}

/* What another package requires stays, and only loses its files. */
static void remove_unless_required(Draft *draft, const char *name, StrList leaving) {
    const Package *dependent = required_by(draft->planner, name, leaving);
    if (dependent)
        add_note(draft, str_format(draft->arena, "%s stays listed, since %s requires it", name,
                                   dependent->name));
    else
        strlist_add_unique(draft->arena, &draft->order.removed, name);
}

static void force(Draft *draft, const Package *package) {
    strlist_add_unique(draft->arena, &draft->order.forced,
                       str_format(draft->arena, "%s==%s", package->name, package->release));
}

static bool remove_rivals(Draft *draft, const Package *wheel) {
    PackageList rivals = rival_wheels_of(draft->planner, wheel);
    FOR_EACH (rival, rivals)
        remove_unless_required(draft, (*rival)->name, (StrList){0});
    return rivals.count;
}

/* Wheels for another CUDA seldom come alone, and not each shows a fault before it is used. */
static void remove_other_intruders(Draft *draft, const Finding *finding) {
    const Planner *planner = draft->planner;
    FOR_EACH (wheel, planner->facts->target.packages) {
        PackageList rivals = rival_wheels_of(planner, wheel);
        if (rivals.count == 1 && required_by(planner, wheel->name, (StrList){0}) &&
            !required_by(planner, rivals.items[0]->name, (StrList){0}) &&
            !needed_and_overwritten(planner, finding, wheel->name) && remove_rivals(draft, wheel))
            force(draft, wheel);
    }
}

static bool is_pinned(Arena *arena, const char *requirement) {
    const Clause *pin = specifier_pin(specifier_read(arena, requirement_specifier(requirement)));
    return pin && (!pin->wildcard || pin->bound.numbers.count > 2);
}

/* An installer does nothing for a requirement that its records say is met. */
static void add_wheel(Draft *draft, const Finding *finding, const char *asked) {
    Arena *arena = draft->arena;
    const char *requirement = within_requirements(draft->planner, asked);
    const Package *present =
        target_package(&draft->planner->facts->target, requirement_name(arena, requirement));
    bool overwritten = present && remove_rivals(draft, present);
    if (!present || !meets_requirement(arena, present, requirement))
        VEC_PUSH(arena, draft->order.resolved, requirement);
    else if (finding->cause == CAUSE_LIBRARY_VERSION_MISMATCH && !overwritten &&
             !is_pinned(arena, requirement))
        VEC_PUSH(arena, draft->order.resolved,
                 str_format(arena, "%s%s>%s", requirement,
                            *requirement_specifier(requirement) ? "," : "", present->release));
    else
        force(draft, present);
}

static void add_reinstall(Draft *draft, const Remedy *remedy, const char *requirement) {
    Arena *arena = draft->arena;
    const Package *present =
        target_package(&draft->planner->facts->target,
                       package_name_normal(arena, requirement, package_name_length(requirement)));
    if (present && remedy->kind == REMEDY_REINSTALL)
        remove_rivals(draft, present);
    /* Without its version, conda would take the newest. */
    if (present && present->from_conda && remedy->conda && !*requirement_specifier(requirement))
        requirement = str_format(arena, "%s=%s", requirement, present->release);
    VEC_PUSH(arena, draft->order.forced, requirement);
}

/* An installer that is given the holder of a pin looks for a release of it that fits. Another
 * release of a GPU package may not suit the machine, so that is left to the person. */
static void mind_holders(Draft *draft, const char *requirement, bool resolves) {
    Arena *arena = draft->arena;
    const char *name = requirement_name(arena, requirement),
               *release = requirement_release(arena, requirement);
    PackageList holders =
        release ? holders_against(draft->planner, name, release) : (PackageList){0};
    const char *broken = holders.count ? broken_requirement(draft->planner, name, release) : NULL;
    if (!broken)
        return;
    FOR_EACH (holder, holders)
        resolves &= !(*holder)->from_conda && !(*holder)->direct && (*holder)->unrelated &&
                    !target_component(&draft->planner->facts->target, (*holder)->name);
    if (!resolves) {
        draft->order.strands = true;
        add_note(draft, str_format(arena, "but %s", broken));
        return;
    }
    StrList names = {0};
    FOR_EACH (holder, holders) {
        VEC_PUSH(arena, names, (*holder)->name);
        strlist_add_unique(arena, &draft->order.resolved, any_release_of(arena, *holder));
    }
    draft->order.moves_others = true;
    add_note(draft, str_format(arena, "%s, so the installer may change %s too", broken,
                               str_enumerate(arena, names)));
}

static void add_unwanted(Draft *draft, const Remedy *remedy) {
    /* Their files can override what a package requires. */
    Manager manager = draft->planner->facts->target.python.project.manager;
    FOR_EACH (name, remedy->unwanted) {
        bool returns = false;
        FOR_EACH (requirement, remedy->packages)
            returns |= str_equal(requirement_name(draft->arena, *requirement), *name);
        if (returns || manager == MANAGER_UV || manager == MANAGER_PIXI)
            VEC_PUSH(draft->arena, draft->order.removed, *name);
        else
            remove_unless_required(draft, *name, remedy->unwanted);
    }
}

Order order_of(const Planner *planner, const Finding *finding, const Remedy *remedy,
               StrList requirements) {
    Draft draft = {planner, planner->arena};
    FOR_EACH (requirement, requirements) {
        if (remedy->kind != REMEDY_INSTALL)
            add_reinstall(&draft, remedy, *requirement);
        else if (remedy->conda)
            VEC_PUSH(draft.arena, draft.order.resolved, *requirement);
        else
            add_wheel(&draft, finding, *requirement);
    }
    if (draft.order.removed.count) {
        remove_other_intruders(&draft, finding);
        bool one = draft.order.removed.count == 1;
        add_note(&draft, str_format(draft.arena, "%s %s the same files, and must go first",
                                    str_enumerate(draft.arena, draft.order.removed),
                                    one ? "writes" : "write"));
    }
    if (!remedy->conda)
        add_unwanted(&draft, remedy);
    FOR_EACH (requirement, requirements)
        mind_holders(&draft, *requirement, remedy->kind == REMEDY_INSTALL && !remedy->conda);
    return draft.order;
}
