#include "plan/build.h"

#include "plan/dependents.h"
#include "plan/install.h"
#include "rules/rules.h"

typedef enum { SAME_RELEASE, SAME_PYTHON, ANY_PYTHON } Nearness;

typedef struct {
    const Planner *planner;
    const Finding *finding;
    const Remedy *remedy;
    Host host; /* with only the GPUs that the program sees */
} Search;

static bool driver_is_known(const Search *search) {
    const Driver *driver = &search->host.driver;
    return version_known(driver->version.value) || version_known(driver->cuda.value);
}

/* What its files have shown outranks the table's row of the very same build. */
static bool is_present(const Search *search, const Candidate *candidate) {
    const Component *present = search->remedy->component;

    Version tagged = variant_cuda_of_release(present->release);
    return cause_descriptor(search->finding->cause)->lacks_code && present->path &&
           present->from_conda == candidate->conda && version_known(tagged) &&
           version_agrees(tagged, candidate->build.cuda) &&
           version_agrees(present->version.value, candidate->release);
}

static bool is_near(const Search *search, Candidate *candidate, Nearness nearness) {
    const Build *build = &candidate->build;
    Version present = search->remedy->component->version.value;
    Version python = version_prefix(search->planner->facts->target.python.version.value, 2);
    if (!candidate_suits_platform(candidate, &search->host.platform) ||
        (search->remedy->other_release && build_is_release(build, present)) ||
        (nearness == SAME_RELEASE && (present.count < 2 || !build_is_release(build, present))))
        return false;
    if (nearness == SAME_RELEASE && present.count > 2)
        candidate->release = version_prefix(present, 3);
    return build_has_python(build, python) == (nearness != ANY_PYTHON);
}

/* Companions that are installed move with their framework, where they have a release for it. */
static void bring_companions(const Planner *planner, Candidate *candidate) {
    StrList names = planned_companions(planner->knowledge);
    FOR_EACH (name, names)
        if (is_primary(planner->knowledge, candidate->build.package) &&
            target_package(&planner->facts->target, *name))
            candidate_add_companion(planner->knowledge, candidate, &(PackageRequest){*name});
}

/* A build is chosen to run, not only to be rid of one finding. */
static bool runs_well(const Search *search, const Candidate *candidate) {
    const Planner *planner = search->planner;
    Facts changed = *planner->facts;
    changed.target = candidate_install(planner->arena, candidate, &changed.target);
    Judge judge = {planner->arena, planner->knowledge, &changed};
    judge_build(&judge, target_component(&changed.target, candidate->build.package));
    FOR_EACH (other, judge.findings)
        if ((*other)->severity != SEVERITY_NOTE)
            return false;
    return candidate_may_serve(planner->knowledge, candidate, &search->host) &&
           fix_mends(planner, search->finding, &changed);
}

static bool is_smaller_step(const Candidate *a, const Candidate *b, Version present_cuda) {
    int order = version_compare(a->release, b->release);
    bool a_keeps = version_agrees(a->build.cuda, present_cuda);
    if (order)
        return order < 0;
    if (a_keeps != version_agrees(b->build.cuda, present_cuda))
        return a_keeps;
    if (a->build.unconfirmed != b->build.unconfirmed)
        return b->build.unconfirmed;
    return version_below(a->build.cuda, b->build.cuda);
}

/* A fix names one build, where a plan can offer a second choice. */
static Candidates confirmed_first(Arena *arena, Candidates all) {
    Candidates ordered = {0};
    for (int unconfirmed = 0; unconfirmed <= 1; unconfirmed++)
        FOR_EACH (candidate, all)
            if (candidate->build.unconfirmed == unconfirmed)
                VEC_PUSH(arena, ordered, *candidate);
    return ordered;
}

/* The newest confirmed build is best where the driver is known. Where it is not, the next release
 * up asks least of it. */
static Candidates in_order_to_try(const Search *search, PackageSource source) {
    const Component *component = search->remedy->component;
    Candidates all =
        candidates_of(search->planner->knowledge, component->name, source, &search->host);
    if (driver_is_known(search))
        return confirmed_first(search->planner->arena, all);
    Candidates ordered = {0};
    FOR_EACH (candidate, all) {
        size_t position = ordered.count;
        if (version_below(component->version.value, candidate->build.first))
            for (position = 0;
                 position < ordered.count &&
                 is_smaller_step(&ordered.items[position], candidate, component->cuda.value);)
                position++;
        VEC_INSERT(search->planner->arena, ordered, position, *candidate);
    }
    return ordered;
}

static const char *stranded_note(Arena *arena, StrList names, const Candidate *candidate) {
    enum { MOST_NAMED = 4 };
    if (names.count > MOST_NAMED) {
        names.items[MOST_NAMED - 1] = str_format(arena, "%zu more", names.count - MOST_NAMED + 1);
        names.count = MOST_NAMED;
    }
    bool one = names.count == 1;
    return str_format(arena, "%s %s made for the present %s, and will need %s for this one",
                      str_enumerate(arena, names), one ? "is" : "are", candidate->build.package,
                      one ? "a build" : "builds");
}

static void write_fix(const Search *search, Candidate *candidate, bool other_python, Fix *fix) {
    const Planner *planner = search->planner;
    Arena *arena = planner->arena;
    const Target *target = &planner->facts->target;
    Script script = {arena, planner->knowledge, &search->host, target->python};
    StrList notes = {0};
    if (other_python && target->recipe.kind) /* its Python is chosen by another line */
        script.python = (Python){.installer = target->python.installer};
    else if (other_python)
        script_new_environment(&script, candidate->build.pythons);
    else
        remove_present_build(&script, candidate, target);
    install_candidates(&script, (Candidates){candidate, 1, 1},
                       host_last_cudnn(planner->knowledge, &search->host), &notes);
    Version lowest = candidate_lowest_driver(planner->knowledge, candidate, &search->host);
    if (!driver_is_known(search) && version_known(lowest))
        VEC_PUSH(arena, notes, str_format(arena, "it needs driver %s or newer", lowest.text));
    if (candidate->build.unconfirmed)
        VEC_PUSH(arena, notes, unconfirmed_note(arena, &candidate->build));
    StrList stranded = other_python
                           ? (StrList){0}
                           : stranded_by_build(planner, search->remedy->component, candidate);
    fix->strands = stranded.count > 0;
    if (fix->strands)
        VEC_PUSH(arena, notes, stranded_note(arena, stranded, candidate));
    Buffer summary = {arena};
    buffer_format(&summary, "Install %s", candidate_title(arena, candidate));
    if (other_python)
        buffer_format(&summary, ", in a new environment with Python %s",
                      str_join(arena, candidate->build.pythons, " or "));
    FOR_EACH (note, notes)
        buffer_format(&summary, "; %s", *note);
    fix->summary = buffer_text(&summary);
    fix->steps = script.steps;
}

static bool choose(const Search *search, Candidates candidates, Nearness nearness, Fix *fix) {
    FOR_EACH (next, candidates) {
        Candidate candidate = *next;
        if (!is_near(search, &candidate, nearness) || is_present(search, &candidate))
            continue;
        bring_companions(search->planner, &candidate);
        if (runs_well(search, &candidate)) {
            write_fix(search, &candidate, nearness == ANY_PYTHON, fix);
            return true;
        }
    }
    return false;
}

bool plan_build(const Planner *planner, const Finding *finding, const Remedy *remedy, Fix *fix) {
    const Component *component = remedy->component;
    Search search = {planner, finding, remedy, fix_visible_host(planner)};
    bool pixi = planner->facts->target.python.installer == INSTALLER_PIXI;
    Candidates packages = {0};
    if (component->from_conda)
        packages = in_order_to_try(&search, pixi ? FROM_CONDA_FORGE : FROM_CONDA);
    Candidates wheels = in_order_to_try(&search, FROM_WHEELS);
    /* Staying with conda matters more than keeping the release, and less than keeping the Python.
     */
    return choose(&search, packages, SAME_RELEASE, fix) ||
           choose(&search, packages, SAME_PYTHON, fix) ||
           choose(&search, wheels, SAME_RELEASE, fix) ||
           choose(&search, wheels, SAME_PYTHON, fix) ||
           choose(&search, packages, ANY_PYTHON, fix) || choose(&search, wheels, ANY_PYTHON, fix);
}
