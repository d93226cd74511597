/* A project's file as the lines of a requirements file, for a plan. */
#include "knowledge/planning.h"
#include "project/managed.h"
#include "project/origin.h"

typedef struct {
    Arena *arena;
    Knowledge *knowledge;
    Gaps *gaps;
    const Selection *selection;
    ProjectRequirements *requirements;
} Writing;

static void add_line(const Writing *writing, const Listed *listed, const char *text) {
    VEC_PUSH(writing->arena, writing->requirements->lines,
             (ProjectLine){text, project_file_line(listed->file, listed->line), listed->limits,
                           listed->release != NULL});
}

/* The place that the file gives the primary framework binds the plan, as pip's index would. */
static void add_origin(const Writing *writing, const Listed *listed) {
    Arena *arena = writing->arena;
    const Listing *listing = &writing->selection->listing;
    Origin origin = origin_of(writing->knowledge, writing->selection, listed);
    const char *own = listed->index ? listed->index : listing->index;
    if (listed->conda || listed->url || listed->release)
        return;
    if (!listed->index && listing->first_index_wins && origin.variant.kind)
        FOR_EACH (url, listing->extra_indexes)
            if (!index_is_pypi(writing->knowledge, *url)) {
                add_line(writing, listed, str_format(arena, "--index-url %s", *url));
                return;
            }
    if (own)
        add_line(writing, listed, str_format(arena, "--index-url %s", own));
    FOR_EACH (url, listing->extra_indexes)
        if (!listed->index)
            add_line(writing, listed, str_format(arena, "--extra-index-url %s", *url));
}

static void add_package(const Writing *writing, const Listed *listed) {
    Arena *arena = writing->arena;
    const char *framework = listed_framework(writing->knowledge, listed);
    const char *name = listed->conda && framework ? framework : listed->name;
    bool planned = framework || is_companion(writing->knowledge, name);
    const char *extras =
        listed->extras.count ? str_format(arena, "[%s]", str_join(arena, listed->extras, ",")) : "";
    if (listed->conda && str_equal(name, "pytorch-gpu"))
        name = primary_framework(writing->knowledge);
    else if (listed->conda && !planned)
        return;
    if (planned && (listed->doubtful || !listed->specifier))
        gaps_add(arena, writing->gaps, name,
                 str_format(arena, "%s has %s that the plan does not go by",
                            project_file_line(listed->file, listed->line),
                            listed->doubtful ? "a condition" : "a constraint"));
    if (planned && listed->url)
        add_line(writing, listed, str_format(arena, "%s @ %s", name, listed->url));
    else
        add_line(
            writing, listed,
            str_format(arena, "%s%s%s", name, extras, listed->specifier ? listed->specifier : ""));
    if (is_primary(writing->knowledge, name) && !listed->limits)
        add_origin(writing, listed);
}

const char *project_requirements(const RecipeSource *source, ProjectQuestion question,
                                 const Platform *platform, Version usual,
                                 ProjectRequirements *requirements) {
    Selection selection;
    Gaps gaps = {0};
    RecipeSource own = {source->arena, source->knowledge, source->tree, &gaps};
    const char *problem = selection_make(&own, question, platform, false, &selection);
    if (!problem && !selection.one_python && version_known(usual) &&
        listing_allows_python(&selection.listing, usual)) {
        gaps = (Gaps){0};
        question.python = usual;
        problem = selection_make(&own, question, platform, false, &selection);
    }
    FOR_EACH (gap, gaps)
        gaps_put(source->arena, source->unchecked, *gap);
    if (problem)
        return problem;
    Writing writing = {source->arena, source->knowledge, source->unchecked, &selection,
                       requirements};
    *requirements = (ProjectRequirements){.python = python_of_selection(&selection)};
    FOR_EACH (listed, selection.packages)
        if (!strlist_contains(selection.listing.own, listed->name))
            add_package(&writing, listed);
    return NULL;
}
