/* A project's file as the target of a check. */
#include "base/path.h"
#include "knowledge/planning.h"
#include "project/managed.h"
#include "project/stating.h"
#include "recipe/shell.h"

static bool has_cuda_user(const Stating *stating) {
    FOR_EACH (component, stating->target->components)
        if (component->has_cuda.state == YES)
            return true;
    return false;
}

/* What a lock holds because a framework asks for it. Elsewhere, a pin of such a package may be at
 * odds with the framework's own. */
static bool serves_framework(const Stating *stating, const Listed *listed) {
    const Traits *traits = package_traits(stating->knowledge, listed->name, NULL);
    if (traits->value[TRAIT_PART_OF])
        return target_component(stating->target, traits->value[TRAIT_PART_OF]) &&
               (stating->locked || listed->conda);
    bool is_library = package_is_library(stating->knowledge, listed->name) ||
                      matches_any(listed->name, "triton pytorch-triton torchtriton");
    return is_library && !str_starts(listed->name, "tensorrt") && has_cuda_user(stating) &&
           (stating->locked || listed->conda);
}

static void state_rest(Stating *stating) {
    enum { MOST_NAMED = 6 };
    Arena *arena = stating->arena;
    StrList names = {0};
    const Listed *first = NULL;
    bool installable = true;
    FOR_EACH (listed, stating->selection.packages) {
        if (listed->limits || strlist_contains(stating->understood, listed->name) ||
            strlist_contains(stating->selection.listing.own, listed->name) ||
            is_harmless(stating, listed))
            continue;
        if (serves_framework(stating, listed)) {
            installable = installable && confirm_wheel(stating, listed);
            continue;
        }
        first = first ? first : listed;
        VEC_PUSH(arena, names, listed->name);
    }
    if (names.count > MOST_NAMED) {
        names.items[MOST_NAMED - 1] = str_format(arena, "%zu others", names.count - MOST_NAMED + 1);
        names.count = MOST_NAMED;
    }
    if (first)
        gaps_add(arena, stating->gaps, str_enumerate(arena, names),
                 str_format(arena, "in %s, and the tables do not say what GPU code that %s",
                            path_name(first->file->path),
                            stating->locked ? "holds" : "holds or brings"));
}

/* Wheels for two CUDA versions that write the same files: the order of installing decides. */
static void doubt_overlaps(Stating *stating) {
    TraitRows rows = packages_with_trait(stating->knowledge, TRAIT_ONE_FOLDER);
    FOR_EACH (row, rows)
        FOR_EACH (pattern, row->packages) {
            const Listed *first = NULL;
            FOR_EACH (listed, stating->selection.packages) {
                if (listed->limits || !str_matches(listed->name, *pattern))
                    continue;
                if (first) {
                    stating_doubt(stating, listed, listed->name,
                                  "installs it beside %s, and the two write the same files",
                                  first->name);
                    return;
                }
                first = listed;
            }
        }
    const Component *first = NULL;
    FOR_EACH (component, stating->target->components) {
        if (stating->locked || component->from_conda || component->has_cuda.state != YES)
            continue;
        if (first)
            gaps_add(stating->arena, stating->gaps,
                     str_format(stating->arena, "%s beside %s", component->name, first->name),
                     "which of NVIDIA's wheels they would share is for a lock to tell");
        first = first ? first : component;
    }
}

static void state_packages(Stating *stating) {
    Arena *arena = stating->arena;
    FOR_EACH (listed, stating->selection.packages) {
        const char *release = listed_release(arena, listed);
        const char *framework = listed_framework(stating->knowledge, listed);
        const char *name = framework && listed->conda ? framework : listed->name;
        if (listed->doubtful || listed->limits || !release)
            continue;
        Package *package = (Package *)target_package(stating->target, name);
        if (!package) {
            package = VEC_ADD(arena, stating->target->packages);
            *package = (Package){name,
                                 release,
                                 "the project",
                                 listed_source(listed),
                                 .from_conda = listed->conda,
                                 .unrelated = is_harmless(stating, listed)};
        }
        FOR_EACH (need, listed->needs)
            VEC_PUSH(arena, package->requirements, (Requirement){*need, ""});
    }
}

const char *project_collect(const RecipeSource *source, ProjectQuestion question, const Host *host,
                            Target *target) {
    Arena *arena = source->arena;
    Gaps gaps = {0};
    RecipeSource own = {arena, source->knowledge, source->tree, &gaps};
    Stating stating = {arena, source->knowledge, &gaps, .target = target};
    const char *problem = selection_make(&own, question, &host->platform, true, &stating.selection);
    if (problem)
        return problem;
    const Selection *selection = &stating.selection;
    *target = (Target){question.path, python_of_selection(selection), {RECIPE_PROJECT}};
    stating.locked = project_file_is_lock(selection->listing.file);
    if (stating.locked || selection->one_python)
        stating.python = selection->python.value;
    stating.glibc = host->platform.glibc.value;
    if (selection->listing.choice.arm || selection->listing.choice.windows) {
        gaps_add(arena, &gaps, "frameworks",
                 "the machine is not Linux on x86-64, whose builds the tables list");
    } else {
        state_frameworks(&stating);
        state_extensions(&stating);
        state_rest(&stating);
        doubt_overlaps(&stating);
        state_packages(&stating);
        project_relate(arena, target);
    }
    if (!target->components.count && !gaps_are_decisive(gaps))
        gaps_add(arena, &gaps, "frameworks",
                 str_format(arena, "%s installs none", path_name(question.path)));
    target->recipe.understood = !gaps_are_decisive(gaps);
    FOR_EACH (gap, gaps)
        gaps_put(arena, source->unchecked, *gap);
    return NULL;
}
