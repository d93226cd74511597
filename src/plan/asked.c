#include "plan/asked.h"

#include "packaging/dependency.h"
#include "packaging/name.h"
#include "packaging/url.h"
#include "plan/candidate.h"

#include <string.h>

static const char *const gpu_packages[] = {
    "nvidia-*",    "cuda-*",      "*triton",       "tensorrt*", "tensorflow-cpu",
    "tf-nightly*", "jax-cuda*",   "cupy-*",        "vllm",      "sglang",
    "unsloth",     "flash-attn*", "onnxruntime-*", "torch-*",   "tensorflow-text"};

static Truth marker_at(Arena *arena, const Marker *marker, const Site *site, Asked *asked) {
    enum { LATEST_PATCH = 99 };
    const Platform *platform = &site->host.platform;
    MarkerEnvironment environment =
        marker_environment(platform_is_windows(platform), platform->arm ? YES : NO, site->python);
    Truth holds = marker_evaluate(arena, marker, &environment);
    if (holds != UNKNOWN || !version_known(site->python))
        return holds;
    environment.python = version_of(site->python.part[0], site->python.part[1], LATEST_PATCH);
    asked->assumes_latest_patch = true;
    return marker_evaluate(arena, marker, &environment);
}

/* UNKNOWN comes with a `*problem`. */
static Truth marker_at_all(Arena *arena, const Marker *marker, Sites sites, Asked *asked,
                           const char **problem) {
    Truth first = marker_at(arena, marker, sites.items, asked);
    FOR_EACH (site, sites) {
        Truth holds = marker_at(arena, marker, site, asked);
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

static bool bears_on_gpu(const Dependency *dependency) {
    const Clause *pin = specifier_pin(dependency->specifier);
    const char *tag = dependency->wheel ? dependency->wheel->version.local
                      : pin             ? pin->bound.local
                                        : NULL;
    for (size_t i = 0; i < ARRAY_COUNT(gpu_packages); i++)
        if (str_matches(dependency->name, gpu_packages[i]))
            return true;
    return str_contains(tag, "cu") || str_contains(tag, "torch");
}

/* Where the plan does not rest on a requirement, an old spelling of its version does no harm. But
 * what follows the name may be a second package, as in "pip install torch". */
static bool is_harmless_slip(Arena *arena, const char *requirement) {
    const char *rest = requirement + package_name_length(requirement);
    rest += strspn(rest, " \t");
    StrList words = str_words(arena, str_lower(arena, rest), " \t<>=!~,;@[]()");
    FOR_EACH (word, words)
        if (wish_name_of(arena, *word))
            return false;
    return *rest && strchr("<>=!~[(;@", *rest);
}

static const char *take_variant(Arena *arena, const char *tag, Wish *wish) {
    /* torchtext has no GPU code, and every index tags it +cpu. */
    if (str_equal(wish->name, "torchtext"))
        return NULL;
    Variant variant = variant_of_tag(tag);
    bool is_plain = !wish_is_of_torch(wish) ||
                    (str_starts(tag, "cu") && !tag[2 + strspn(tag + 2, "0123456789")]);
    if (!variant.kind || (variant.kind == VARIANT_CUDA && !is_plain))
        return str_format(arena,
                          "the tables do not know the build +%s; only a CUDA tag, such as +cu126, "
                          "can be planned for, and `whycuda check` reads any wheel",
                          tag);
    if (version_compare(wish->variant.cuda, variant.cuda) != 0)
        return "it names two CUDA versions";
    wish->variant = variant;
    return NULL;
}

static const char *take_tags(Arena *arena, Wish *wish) {
    FOR_EACH (clause, wish->specifier) {
        if (clause->kind == CLAUSE_IDENTICAL && clause->bound.numbers.count)
            clause->kind = CLAUSE_EQUAL;
        if (!clause->bound.local)
            continue;
        const char *problem = clause->kind == CLAUSE_EQUAL
                                  ? take_variant(arena, clause->bound.local, wish)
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
static const char *identify_untagged(Arena *arena, const Dependency *dependency, Wish *wish) {
    const char *platform = *wish->wheel->platforms.items;
    bool is_torch = wish_is_of_torch(wish) && !str_equal(wish->name, "torchtext");
    if (is_torch && url_has_scheme(dependency->url))
        wish->variant = variant_of_url(arena, dependency->url);
    if (str_equal(dependency->name, "onnxruntime") || str_starts(platform, "macosx"))
        wish->variant = (Variant){VARIANT_CPU};
    if (wish->variant.kind)
        return NULL;
    wish->from_pypi = is_torch;
    if (is_torch ? str_matches(platform, "manylinux*_x86_64") : !str_starts(platform, "linux_"))
        return NULL;
    return "the wheel's name does not tell which CUDA it is built for, if any; `whycuda check` "
           "reads the file itself";
}

static const char *take_wheel(Arena *arena, const Dependency *dependency, Wish *wish) {
    StrList segments = url_segments(arena, dependency->url);
    wish->text = segments.items[segments.count - 1];
    wish->wheel = dependency->wheel;
    /* An installer would take a path that starts with a dash for an option. */
    wish->url = str_format(arena, "%s%s", *dependency->url == '-' ? "./" : "", dependency->url);
    VEC_PUSH(
        arena, wish->specifier,
        (Clause){CLAUSE_EQUAL, pep440_text(arena, &wish->wheel->version), wish->wheel->version});
    return wish->wheel->version.local ? NULL : identify_untagged(arena, dependency, wish);
}

static const char *take_wish(Arena *arena, const char *requirement, Wish *wish) {
    Dependency dependency;
    dependency_parse_pip(arena, requirement, &dependency);
    *wish = (Wish){wish_name_of(arena, dependency.name), dependency.specifier,
                   variant_of_tag(str_after(dependency.name, "cupy-")),
                   str_trim(arena, str_slice(arena, requirement, strcspn(requirement, ";")))};
    FOR_EACH (extra, dependency.extras) {
        Version family = version_prefix(variant_of_tag(*extra).cuda, 1);
        if (version_known(family))
            wish->variant = (Variant){VARIANT_CUDA, family};
    }
    if (dependency.url && !dependency.wheel)
        return "it is no wheel, so what it is built for is decided where it is compiled; name a "
               "release, or run `whycuda` once it is installed";
    const char *problem = dependency.url ? take_wheel(arena, &dependency, wish) : NULL;
    problem = problem ? problem : take_tags(arena, wish);
    const Clause *pin = specifier_pin(wish->specifier);
    bool is_for_cuda = wish->variant.kind <= VARIANT_CUDA;
    if (!problem && is_for_cuda && pin && pep440_is_prerelease(&pin->bound))
        return "the tables describe no nightly builds or other pre-releases; name a release, or "
               "give the wheel to `whycuda check`";
    return problem;
}

/* Most lines are of other packages, and leave nothing in the arena but a name. */
static const char *classify(Arena *arena, Arena *scratch, const char *requirement, Sites sites,
                            Asked *asked) {
    Dependency dependency;
    const char *problem = dependency_parse_pip(scratch, requirement, &dependency);
    const char *name = dependency.name ? wish_name_of(scratch, dependency.name) : NULL;
    if (name && strlen(requirement) > LONGEST_WISH)
        return wish_too_long(scratch, name);
    if (problem && (name || !dependency.name || strlen(requirement) > LONGEST_WISH ||
                    !is_harmless_slip(scratch, requirement)))
        return problem;
    Truth applies = marker_at_all(scratch, dependency.marker, sites, asked, &problem);
    if (applies == UNKNOWN && name)
        return problem;
    asked->assumes_latest_patch &= name != NULL;
    asked->package = str_copy(arena, dependency.name ? dependency.name : dependency.url);
    asked->kind = applies == NO               ? ASKED_NOTHING
                  : name                      ? ASKED_WISH
                  : !dependency.name          ? ASKED_PROJECT
                  : bears_on_gpu(&dependency) ? ASKED_GPU_OTHER
                                              : ASKED_OTHER;
    return NULL;
}

const char *asked_read(Arena *arena, const char *requirement, Sites sites, Asked *asked) {
    *asked = (Asked){0};
    Arena *scratch = arena_create();
    const char *problem = classify(arena, scratch, requirement, sites, asked);
    problem = problem ? str_copy(arena, problem) : NULL;
    arena_destroy(scratch);
    return asked->kind == ASKED_WISH ? take_wish(arena, requirement, &asked->wish) : problem;
}
