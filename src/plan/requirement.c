#include "plan/requirement.h"

#include "packaging/dependency.h"
#include "packaging/name.h"
#include "packaging/url.h"
#include "plan/platform.h"

#include <string.h>

static Truth marker_at(Arena *arena, const Marker *marker, const Site *site,
                       ParsedRequirement *parsed) {
    enum { LATEST_PATCH = 99 };
    const Platform *platform = &site->host.platform;
    MarkerEnvironment environment =
        marker_environment(platform_is_windows(platform), platform->arm ? YES : NO, site->python);
    Truth holds = marker_evaluate(arena, marker, &environment);
    if (holds != UNKNOWN || !version_known(site->python))
        return holds;
    environment.python = version_of(site->python.part[0], site->python.part[1], LATEST_PATCH);
    parsed->assumes_latest_patch = true;
    return marker_evaluate(arena, marker, &environment);
}

/* UNKNOWN comes with a `*problem`. */
static Truth marker_at_all(Arena *arena, const Marker *marker, Sites sites,
                           ParsedRequirement *parsed, const char **problem) {
    Truth first = marker_at(arena, marker, sites.items, parsed);
    FOR_EACH (site, sites) {
        Truth holds = marker_at(arena, marker, site, parsed);
        if (holds != UNKNOWN && holds == first)
            continue;
        *problem = holds != UNKNOWN ? "its marker holds on only some of the machines; plan for "
                                      "each kind alone"
                   : version_known(site->python)
                       ? "its marker asks about something that is not known"
                       : "its marker asks about something that is not known; try --python-version";
        return UNKNOWN;
    }
    return first;
}

static bool bears_on_gpu(Knowledge *knowledge, const Dependency *dependency) {
    const Clause *pin = specifier_pin(dependency->specifier);
    const char *tag = dependency->wheel ? dependency->wheel->version.local
                      : pin             ? pin->bound.local
                                        : NULL;
    return planning_fact(knowledge, PLANNING_NEAR_GPU, dependency->name) ||
           is_extension(knowledge, dependency->name) || str_contains(tag, "cu") ||
           str_contains(tag, primary_framework(knowledge));
}

/* Where the plan does not rest on a requirement, an old spelling of its version does no harm. But
 * what follows the name may be a second package, as in "pip install NAME". */
static bool is_harmless_slip(Knowledge *knowledge, Arena *arena, const char *requirement) {
    const char *rest = requirement + package_name_length(requirement);
    rest += strspn(rest, " \t");
    StrList words = str_words(arena, str_lower(arena, rest), " \t<>=!~,;@[]()");
    FOR_EACH (word, words)
        if (request_name_of(knowledge, *word))
            return false;
    return *rest && strchr("<>=!~[(;@", *rest);
}

static const char *take_variant(Knowledge *knowledge, const char *tag, PackageRequest *request) {
    Arena *arena = knowledge_arena(knowledge);
    /* Every index tags a companion without GPU code +cpu. */
    if (planning_fact(knowledge, PLANNING_ONE_WHEEL, request->name))
        return NULL;
    Variant variant = variant_of_tag(tag);
    bool is_plain = !follows_primary(knowledge, request->name) ||
                    (str_starts(tag, "cu") && !tag[2 + strspn(tag + 2, "0123456789")]);
    if (!variant.kind || (variant.kind == VARIANT_CUDA && !is_plain))
        return str_format(arena,
                          "the tables do not know the build +%s; only a CUDA tag, such as +cu126, "
                          "can be planned for, and `whycuda check` reads any wheel",
                          tag);
    if (version_compare(request->variant.cuda, variant.cuda) != 0)
        return "it names two CUDA versions";
    request->variant = variant;
    return NULL;
}

static const char *take_tags(Knowledge *knowledge, PackageRequest *request) {
    Arena *arena = knowledge_arena(knowledge);
    FOR_EACH (clause, request->specifier) {
        if (clause->kind == CLAUSE_IDENTICAL && clause->bound.numbers.count)
            clause->kind = CLAUSE_EQUAL;
        if (!clause->bound.local)
            continue;
        const char *problem = clause->kind == CLAUSE_EQUAL
                                  ? take_variant(knowledge, clause->bound.local, request)
                                  : "a plan can ask for a tag, and cannot exclude one";
        if (problem)
            return problem;
        clause->bound.local = NULL;
        clause->text = pep440_text(arena, &clause->bound);
    }
    return NULL;
}

/* PyPI takes no wheel for plain linux_*, so one without a tag is someone's own build, unless it
 * lies in an index that is named after its variant. */
static const char *identify_untagged(Knowledge *knowledge, const Dependency *dependency,
                                     PackageRequest *request) {
    Arena *arena = knowledge_arena(knowledge);
    const char *platform = *request->wheel->platforms.items;
    bool by_index = follows_primary(knowledge, request->name) &&
                    !planning_fact(knowledge, PLANNING_ONE_WHEEL, request->name);
    if (by_index && url_has_scheme(dependency->url))
        request->variant = variant_of_url(arena, dependency->url);
    if (planning_fact(knowledge, PLANNING_CPU_NAME, dependency->name) ||
        str_starts(platform, "macosx"))
        request->variant = (Variant){VARIANT_CPU};
    if (request->variant.kind)
        return NULL;
    request->from_pypi = by_index;
    if (by_index ? str_matches(platform, "manylinux*_x86_64") : !str_starts(platform, "linux_"))
        return NULL;
    return "the wheel's name does not tell which CUDA it is built for, if any; `whycuda check` "
           "reads the file itself";
}

static const char *take_wheel(Knowledge *knowledge, const Dependency *dependency,
                              PackageRequest *request) {
    Arena *arena = knowledge_arena(knowledge);
    StrList segments = url_segments(arena, dependency->url);
    request->text = segments.items[segments.count - 1];
    request->wheel = dependency->wheel;
    /* An installer would take a path that starts with a dash for an option. */
    request->url = str_format(arena, "%s%s", *dependency->url == '-' ? "./" : "", dependency->url);
    VEC_PUSH(arena, request->specifier,
             (Clause){CLAUSE_EQUAL, pep440_text(arena, &request->wheel->version),
                      request->wheel->version});
    return request->wheel->version.local ? NULL : identify_untagged(knowledge, dependency, request);
}

static const char *take_request(Knowledge *knowledge, const char *requirement,
                                PackageRequest *request) {
    Arena *arena = knowledge_arena(knowledge);
    Dependency dependency;
    dependency_parse_pip(arena, requirement, &dependency);
    const char *name = request_name_of(knowledge, dependency.name);
    bool names_cuda = planning_matches(knowledge, PLANNING_PER_CUDA, name, dependency.name);
    *request =
        (PackageRequest){name, dependency.specifier,
                         variant_of_tag(names_cuda ? str_after(dependency.name, "-") : NULL),
                         str_trim(arena, str_slice(arena, requirement, strcspn(requirement, ";")))};
    FOR_EACH (extra, dependency.extras) {
        Version family = version_prefix(variant_of_tag(*extra).cuda, 1);
        if (version_known(family))
            request->variant = (Variant){VARIANT_CUDA, family};
    }
    if (dependency.url && !dependency.wheel)
        return "it is no wheel, so what it is built for is decided where it is compiled; name a "
               "release, or run `whycuda` once it is installed";
    request->extras = dependency.extras;
    const char *problem = dependency.url ? take_wheel(knowledge, &dependency, request) : NULL;
    problem = problem ? problem : take_tags(knowledge, request);
    const Clause *pin = specifier_pin(request->specifier);
    bool is_for_cuda = request->variant.kind <= VARIANT_CUDA;
    if (!problem && is_for_cuda && pin && pep440_is_prerelease(&pin->bound))
        return "the tables describe no nightly builds or other pre-releases; name a release, or "
               "give the wheel to `whycuda check`";
    return problem;
}

/* Most lines are of other packages, and leave nothing in the arena but a name. */
static const char *classify(Knowledge *knowledge, Arena *scratch, const char *requirement,
                            Sites sites, ParsedRequirement *parsed) {
    Arena *arena = knowledge_arena(knowledge);
    Dependency dependency;
    const char *problem = dependency_parse_pip(scratch, requirement, &dependency);
    const char *name = dependency.name ? request_name_of(knowledge, dependency.name) : NULL;
    /* An extension's own wheel or repository is as unknown as any other package. */
    if (name && !problem && is_extension(knowledge, name) && !follows_primary(knowledge, name) &&
        (dependency.url || request_is_beyond_tables(knowledge, name, dependency.specifier)))
        name = NULL;
    if (name && strlen(requirement) > LONGEST_REQUEST)
        return request_too_long(scratch, name);
    if (problem && (name || !dependency.name || strlen(requirement) > LONGEST_REQUEST ||
                    !is_harmless_slip(knowledge, scratch, requirement)))
        return problem;
    Truth applies = marker_at_all(scratch, dependency.marker, sites, parsed, &problem);
    if (applies == UNKNOWN && name)
        return problem;
    parsed->assumes_latest_patch &= name != NULL;
    parsed->package = str_copy(arena, dependency.name ? dependency.name : dependency.url);
    parsed->kind = applies == NO                          ? REQUIRES_NOTHING
                   : name                                 ? REQUIRES_KNOWN
                   : !dependency.name                     ? REQUIRES_PROJECT
                   : bears_on_gpu(knowledge, &dependency) ? REQUIRES_GPU_OTHER
                                                          : REQUIRES_OTHER;
    return NULL;
}

const char *requirement_parse(Knowledge *knowledge, const char *requirement, Sites sites,
                              ParsedRequirement *parsed) {
    Arena *arena = knowledge_arena(knowledge);
    *parsed = (ParsedRequirement){0};
    Arena *scratch = arena_create();
    const char *problem = classify(knowledge, scratch, requirement, sites, parsed);
    problem = problem ? str_copy(arena, problem) : NULL;
    arena_destroy(scratch);
    return parsed->kind == REQUIRES_KNOWN ? take_request(knowledge, requirement, &parsed->request)
                                          : problem;
}
