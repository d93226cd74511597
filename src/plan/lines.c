#include "plan/lines.h"

#include "rules/containers/recipes.h"

Facts facts_of_line(Arena *arena, const Facts *facts, const Component *component) {
    Facts narrowed = *facts;
    Target *target = &narrowed.target;
    *target =
        (Target){facts->target.path, facts->target.python, .recipe.kind = facts->target.recipe.kind,
                 .packages = facts->target.packages};
    VEC_PUSH(arena, target->components, *component);
    /* A project is one environment, whose other packages a change concerns too. */
    FOR_EACH (other, facts->target.components)
        if (other != component && target->recipe.kind == RECIPE_PROJECT)
            VEC_PUSH(arena, target->components, *other);
    FOR_EACH (image, facts->target.recipe.images)
        FOR_EACH (holding, image->holdings) {
            if (holding_component(&facts->target, holding) != component)
                continue;
            RecipeImage *kept = VEC_ADD(arena, target->recipe.images);
            *kept = *image;
            kept->holdings.count = kept->holdings.capacity = 0;
            VEC_PUSH(arena, kept->holdings, (Holding){0, holding->from_base, holding->brings_cuda});
        }
    return narrowed;
}

static bool comes_with_base(const Target *target, const Component *component) {
    FOR_EACH (image, target->recipe.images)
        FOR_EACH (holding, image->holdings)
            if (holding->from_base && holding_component(target, holding) == component)
                return true;
    return false;
}

void fix_for_line(Arena *arena, const Target *target, const Remedy *remedy, Fix *fix) {
    const Component *component = remedy->component;
    if (!component || !component->version.source || !fix->summary || !*fix->summary)
        return;
    if (target->recipe.kind == RECIPE_PROJECT) {
        /* Even a build for another Python goes into the same file. */
        FOR_EACH (step, fix->steps)
            if (!step->python.interpreter)
                step->python.project = target->python.project;
        return;
    }
    bool from_base = comes_with_base(target, component);
    fix->summary = str_format(arena, "%s %s%s %c%s", from_base ? "Change the image at" : "At",
                              component->version.source, from_base ? ", or on top of it" : ",",
                              to_lower(*fix->summary), fix->summary + 1);
    /* Where the line itself changes, there is nothing to uninstall. */
    FixSteps steps = {0};
    FOR_EACH (step, fix->steps)
        if (from_base || step->kind != FIX_REMOVE)
            VEC_PUSH(arena, steps, *step);
    FOR_EACH (step, steps)
        step->pip_on_path = true;
    fix->steps = steps;
}
