/* The build of each framework that a project pins or would bring, and its companions. */
#include "knowledge/planning.h"
#include "project/origin.h"
#include "project/stating.h"
#include "recipe/shell.h"

#include <string.h>

bool confirm_wheel(Stating *stating, const Listed *listed) {
    Arena *arena = stating->arena;
    if (!stating->locked || listed->url ||
        listed_has_wheel(arena, listed, stating->python, stating->glibc))
        return true;
    if (listed_has_wheel(arena, listed, stating->python, (Version){0}))
        stating_doubt(stating, listed, listed->name,
                      "has only wheels for a newer glibc than the machine's %s, and cannot be "
                      "installed there",
                      stating->glibc.text);
    else
        stating_doubt(stating, listed, listed->name, "has no wheel for Linux on x86-64%s%s",
                      version_known(stating->python) ? " and Python " : "", stating->python.text);
    return false;
}

static bool is_from(const Build *build, Origin origin) {
    return (!origin.channel || strlist_contains(build->channels, origin.channel)) &&
           version_compare(build->cuda, origin.variant.cuda) == 0 &&
           strlist_contains(build->platforms, "linux");
}

/* NULL unless the tables have exactly one. */
static const Build *build_of(Builds builds, Version release, Origin origin) {
    const Build *only = NULL;
    FOR_EACH (build, builds) {
        if (!build_is_release(build, release) || !is_from(build, origin))
            continue;
        if (only && !version_agrees(only->cuda, build->cuda))
            return NULL;
        only = build;
    }
    return only;
}

static Truth allows(Arena *arena, Specifier specifier, Version release) {
    PackageVersion version = pep440_of(arena, release);
    if (release.count < 3)
        return specifier_series(arena, specifier, release);
    return specifier_contains(arena, specifier, &version) ? YES : NO;
}

/* The installer takes the newest release that is allowed. That is `settled` where the requirement
 * also shuts out all that may yet appear. */
static Version newest_allowed(const Stating *stating, Builds builds, const char *text,
                              Origin origin, bool *settled) {
    Arena *arena = stating->arena;
    Specifier specifier = specifier_read(arena, text);
    Version newest = builds.items[builds.count - 1].last, best = {0};
    FOR_EACH (build, builds) {
        Truth last = allows(arena, specifier, build->last);
        if (!is_from(build, origin) || !build_has_python(build, stating->python) ||
            (last == NO && allows(arena, specifier, build->first) == NO))
            continue;
        best = last == NO ? build->first : build->last;
        *settled = last != NO;
    }
    *settled &= version_below(version_prefix(best, 2), newest) &&
                allows(arena, specifier, version_prefix(newest, 2)) == NO &&
                allows(arena, specifier, version_of(newest.part[0] + 1, 0, -1)) == NO;
    return best;
}

static const char *without_tag(Arena *arena, const char *release) {
    return release ? str_slice(arena, release, strcspn(release, "+")) : NULL;
}

/* With what its pinned companions need. NULL where another package may hold it back. */
static const char *all_asked_of(const Stating *stating, const Listed *listed, const char *name) {
    Arena *arena = stating->arena;
    const char *asked = listed->specifier;
    bool primary = is_primary(stating->knowledge, name), open = false;
    FOR_EACH (other, stating->selection.packages) {
        const char *release = without_tag(arena, listed_release(arena, other));
        bool follows = is_companion(stating->knowledge, other->name);
        const char *needs = primary && follows && release
                                ? companion_needs(stating->knowledge, other->name, release)
                                : NULL;
        if (needs && asked && str_starts(needs, "==") && !str_ends(needs, "*"))
            return str_format(arena, "%s%s%s", asked, *asked ? "," : "", needs);
        if (other->limits || listed_framework(stating->knowledge, other) ||
            strlist_contains(stating->understood, other->name))
            continue;
        if (follows && !is_extension(stating->knowledge, other->name))
            open |= primary && !str_equal(other->specifier, "");
        else
            open |= !is_harmless(stating, other);
    }
    const Clause *pin = specifier_pin(specifier_read(arena, asked));
    return pin || (!open && !stating->selection.listing.unread.count) ? asked : NULL;
}

/* False where the release is left open. */
static bool choose_release(Stating *stating, const Listed *listed, Builds builds, Origin origin,
                           Component *component) {
    Arena *arena = stating->arena;
    const char *asked = all_asked_of(stating, listed, component->name);
    bool settled = false;
    Version release =
        asked ? newest_allowed(stating, builds, asked, origin, &settled) : (Version){0};
    component->version.value = release;
    const Clause *pin = specifier_pin(specifier_read(arena, asked));
    if (version_known(release) && (settled || (pin && !pin->wildcard)))
        component->release = str_copy(arena, release.text);
    else
        stating_doubt(stating, listed, component->name, "pins no release, so %s",
                      version_known(release)
                          ? str_format(arena, "a later one than %s may come", release.text)
                          : "the installer decides; check a lock");
    return version_known(release);
}

static Variant family_named(const char *text) {
    const char *named = text ? strstr(text, "cuda") : NULL;
    Version cuda = variant_of_tag(named).cuda;
    return version_known(cuda) ? (Variant){VARIANT_CUDA, cuda} : (Variant){0};
}

/* The other frameworks tell their CUDA in a name, an extra or the name of a part. */
static Origin origin_by_name(const Stating *stating, const Listed *listed, const char *name) {
    Knowledge *knowledge = stating->knowledge;
    Variant variant = family_named(listed->name);
    FOR_EACH (extra, listed->extras)
        variant = variant.kind ? variant : family_named(*extra);
    FOR_EACH (other, stating->selection.packages)
        if (!variant.kind && planning_matches(knowledge, PLANNING_PER_CUDA, name, other->name))
            variant = family_named(other->name);
    bool for_gpu = variant.kind || !stating->locked;
    bool is_bare =
        str_equal(listed->name, name) && planning_fact(knowledge, PLANNING_PER_CUDA, name);
    if (planning_fact(knowledge, PLANNING_CPU_NAME, listed->name) ||
        (planning_fact(knowledge, PLANNING_NO_CODE, listed->name) &&
         (!for_gpu || (!variant.kind && !listed->extras.count))))
        variant = (Variant){VARIANT_CPU};
    return (Origin){is_bare && !variant.kind ? "none" : NULL, variant};
}

bool is_from_pypi(const Stating *stating, const Listed *listed) {
    const Listing *listing = &stating->selection.listing;
    if (listed->conda || listed->url || str_contains(listed_release(stating->arena, listed), "+"))
        return false;
    if (stating->locked || listed->index)
        return index_is_pypi(stating->knowledge, listed->index) ||
               str_contains(listed->index, "pythonhosted.org");
    FOR_EACH (url, listing->extra_indexes)
        if (!index_is_pypi(stating->knowledge, *url) && !str_contains(*url, "pytorch.org"))
            return false;
    return index_is_pypi(stating->knowledge, listing->index) && !listing->indexes_unknown;
}

static void add_component(Stating *stating, Component component) {
    bool first = is_primary(stating->knowledge, component.name);
    VEC_INSERT(stating->arena, stating->target->components,
               first ? 0 : stating->target->components.count, component);
}

static bool is_final(Arena *arena, const char *release) {
    PackageVersion version;
    return !release || (pep440_parse(arena, release, &version) && !pep440_is_prerelease(&version));
}

const char *requirer_of(const Stating *stating, const char *name) {
    FOR_EACH (other, stating->selection.packages)
        if (strlist_contains(other->needs, name))
            return other->name;
    return NULL;
}

static void state_without_cuda(Stating *stating, Component component, VariantKind kind) {
    component.has_cuda = flag_of(false, component.version.source);
    component.accelerator = kind == VARIANT_ROCM ? "ROCm" : NULL;
    component.required_by = requirer_of(stating, component.package);
    add_component(stating, component);
}

static void state_framework(Stating *stating, const Listed *listed, const char *name) {
    Arena *arena = stating->arena;
    Knowledge *knowledge = stating->knowledge;
    const char *source = listed_source(listed), *release = listed_release(arena, listed);
    bool primary = is_primary(knowledge, name);
    Component component = {name,
                           .from_conda = listed->conda,
                           .is_package = true,
                           .package = listed->conda ? name : listed->name,
                           .release = release,
                           .version = {version_prefix(version_parse(release), 3), source}};
    Origin origin = primary ? origin_of(knowledge, &stating->selection, listed)
                            : origin_by_name(stating, listed, name);
    if (listed->doubtful || !(primary ? origin.channel != NULL : is_from_pypi(stating, listed))) {
        stating_doubt(stating, listed, name, "%s",
                      listed->doubtful ? "installs it under a condition that cannot be decided"
                      : listed->conda  ? "leaves its build to conda"
                      : listed->url    ? "takes it from a file or URL; check that wheel itself"
                                       : "takes it from an index that the tables do not describe");
        return;
    }
    if (origin.variant.kind > VARIANT_CUDA) {
        state_without_cuda(stating, component, origin.variant.kind);
        return;
    }
    Builds builds = builds_of(knowledge, name);
    if (!release && !choose_release(stating, listed, builds, origin, &component))
        return;
    /* ==2.4 is 2.4.0, and not the series. */
    if (release && component.version.value.count == 2)
        component.version.value =
            version_of(component.version.value.part[0], component.version.value.part[1], 0);
    const Build *build =
        is_final(arena, release) ? build_of(builds, component.version.value, origin) : NULL;
    if (!build || !build->archs.count)
        stating_doubt(stating, listed, name, "brings a build %s",
                      build ? "whose GPU code the tables lack" : "that the tables do not list");
    if (!build && !origin.variant.kind)
        return;
    component.has_cuda = flag_of(true, source);
    component.cuda = (VersionFact){build ? build->cuda : origin.variant.cuda, source};
    if (build) {
        component.cudnn = (VersionFact){build->cudnn, "the table of releases"};
        if (confirm_wheel(stating, listed) && !build_has_python(build, stating->python))
            stating_doubt(stating, listed, name, "takes a release that has no build for Python %s",
                          stating->python.text);
        state_libraries(stating, listed, build, &component);
    }
    add_component(stating, component);
}

/* A companion on PyPI is built for the CUDA of the primary framework's release there. */
static Version cuda_of_companion(const Stating *stating, const Component *primary, Origin origin) {
    if (!str_equal(origin.channel, "pypi"))
        return origin.variant.cuda;
    const Build *build =
        build_of(builds_of(stating->knowledge, primary->name), primary->version.value, origin);
    return build ? build->cuda : (Version){0};
}

static void state_companion(Stating *stating, const Listed *listed, const Component *primary) {
    Arena *arena = stating->arena;
    Knowledge *knowledge = stating->knowledge;
    const char *release = listed_release(arena, listed);
    if (!release && listed->specifier) {
        CompanionReleases fitting = companions_for(knowledge, listed->name, primary->version.value);
        FOR_EACH (each, fitting)
            release = listed_allows(arena, listed, each->release) ? each->release : release;
    }
    const char *needs =
        release ? companion_needs(knowledge, listed->name, without_tag(arena, release)) : NULL;
    if (!needs || listed->doubtful || listed->conda != primary->from_conda)
        return;
    Package package = {listed->name, release, "the project", listed_source(listed),
                       .from_conda = listed->conda};
    Origin origin = origin_of(knowledge, &stating->selection, listed);
    bool same_everywhere = listed->conda || primary->has_cuda.state == NO ||
                           planning_fact_of_release(knowledge, PLANNING_ONE_WHEEL, listed->name,
                                                    version_parse(release));
    /* One that goes with every later release was built beside the first of them. */
    Component host = *primary;
    if (str_starts(needs, ">="))
        host.version.value = version_parse(needs + 2);
    if (!same_everywhere) {
        package.cuda = cuda_of_companion(stating, &host, origin);
        package.has_cuda = origin.variant.kind > VARIANT_CUDA ? NO : UNKNOWN;
    }
    VEC_PUSH(arena, stating->target->packages, package);
    if (same_everywhere || version_known(package.cuda) || package.has_cuda == NO)
        VEC_PUSH(arena, stating->understood, listed->name);
    confirm_wheel(stating, listed);
}

/* A file that names only what needs the primary framework gets that all the same. */
static void add_implied_primary(Stating *stating) {
    const char *name = primary_framework(stating->knowledge);
    const Listed *asking = NULL;
    FOR_EACH (listed, stating->selection.packages) {
        if (!listed->limits && str_equal(listed_framework(stating->knowledge, listed), name))
            return;
        if (!asking && !listed->limits &&
            (needs_primary(stating, listed) || str_equal(listed->name, "pytorch-gpu")))
            asking = listed;
    }
    if (!asking || stating->locked)
        return;
    Listed implied = {asking->conda ? planning_fact(stating->knowledge, PLANNING_CONDA_NAME, name)
                                    : name,
                      str_equal(asking->name, "pytorch-gpu") ? asking->specifier : "",
                      .file = asking->file, .line = asking->line, .conda = asking->conda};
    Listed *limit = (Listed *)listed_find(stating->selection.packages, implied.name, implied.conda);
    if (limit)
        limit->limits = false;
    else if (implied.name)
        VEC_PUSH(stating->arena, stating->selection.packages, implied);
}

/* Of a package for the GPU and its namesake for the CPU, the first is the one to judge. */
static bool is_outranked(const Stating *stating, const Listed *listed) {
    const char *for_gpu = planning_fact(stating->knowledge, PLANNING_CPU_NAME, listed->name);
    return for_gpu && listed_find(stating->selection.packages, for_gpu, listed->conda);
}

static bool is_named_twice(const Stating *stating, const Listed *listed, const char *name) {
    FOR_EACH (other, stating->selection.packages)
        if (other != listed && !other->limits && !is_outranked(stating, other) &&
            str_equal(listed_framework(stating->knowledge, other), name))
            return true;
    return false;
}

void state_frameworks(Stating *stating) {
    Arena *arena = stating->arena;
    Knowledge *knowledge = stating->knowledge;
    StrList names = planned_frameworks(knowledge);
    add_implied_primary(stating);
    FOR_EACH (listed, stating->selection.packages)
        if (listed_chooses(listed))
            VEC_PUSH(arena, stating->understood, listed->name);
    FOR_EACH (name, names)
        FOR_EACH (listed, stating->selection.packages) {
            if (listed->limits || !str_equal(listed_framework(knowledge, listed), *name))
                continue;
            VEC_PUSH(arena, stating->understood, listed->name);
            if (is_outranked(stating, listed))
                continue;
            if (is_named_twice(stating, listed, *name))
                stating_doubt(stating, listed, *name, "installs one of several packages of it");
            else
                state_framework(stating, listed, *name);
        }
    const Component *primary = target_component(stating->target, primary_framework(knowledge));
    FOR_EACH (listed, stating->selection.packages)
        if (primary && !listed->limits && is_companion(knowledge, listed->name) &&
            !is_extension(knowledge, listed->name))
            state_companion(stating, listed, primary);
}
