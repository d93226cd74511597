#include "plan/indexes.h"

#include "packaging/url.h"

enum { MOST_INDEXES = 32 };

/* What an index is known to hold. */
typedef struct {
    bool is_pypi, is_official;
    bool has_every_variant;
    bool nightly;
    Variant variant; /* of all the builds of the primary framework in it */
} Contents;

static const char *unset_in(Arena *arena, const PipLine *line, const char *url) {
    const char *path = str_join(arena, url_segments(arena, url), "/");
    return str_contains(url_host(arena, url), "${") || str_contains(path, "${") ? line->unset
                                                                                : NULL;
}

/* For pip, --index-url starts the list anew. */
static void drop_earlier_indexes(Arena *arena, Indexes *indexes, const char *url, Gaps *remarks) {
    size_t kept = 0;
    FOR_EACH (index, indexes->all)
        if (index->kind == PIP_FIND_LINKS)
            indexes->all.items[kept++] = *index;
        else if (!str_equal(index->url, url) && remarks->count < MOST_INDEXES)
            gaps_add(arena, remarks, index->text, "pip drops it for the --index-url that follows");
    indexes->all.count = kept;
}

const char *indexes_add(Arena *arena, Indexes *indexes, const PipLine *line, PipOption option,
                        Gaps *remarks) {
    indexes->no_index |= option.kind == PIP_NO_INDEX;
    indexes->prereleases |= option.kind == PIP_PRE;
    if (option.kind != PIP_INDEX && option.kind != PIP_EXTRA_INDEX && option.kind != PIP_FIND_LINKS)
        return NULL;
    if (option.kind == PIP_INDEX)
        drop_earlier_indexes(arena, indexes, option.value, remarks);
    FOR_EACH (index, indexes->all)
        if (index->kind == option.kind && str_equal(index->url, option.value))
            return NULL;
    if (indexes->all.count == MOST_INDEXES)
        return str_format(arena, "there are more indexes than the limit of %d", MOST_INDEXES);
    VEC_PUSH(arena, indexes->all,
             (Index){option.kind, line->text, option.value, unset_in(arena, line, option.value)});
    return NULL;
}

/* Other projects too keep their wheels under /whl/cu121 or /whl/cpu, so the tag speaks of the
 * framework only in its own index, in a mirror that is named after that, or where it has no other
 * source. */
static Contents contents_of(Knowledge *knowledge, const Index *index) {
    Arena *arena = knowledge_arena(knowledge);
    const char *name = primary_framework(knowledge);
    const char *host = url_host(arena, index->url);
    StrList segments = url_segments(arena, index->url);
    Contents contents = {
        .is_pypi = str_equal(host, "pypi.org") || str_equal(host, "pypi.python.org"),
        .is_official = planning_matches(knowledge, PLANNING_INDEX_HOST, name, host)};
    bool has_builds = contents.is_official || index->kind == PIP_INDEX;
    FOR_EACH (segment, segments) {
        has_builds |= planning_matches(knowledge, PLANNING_INDEX_FOLDERS, name, *segment);
        contents.nightly |= str_contains(*segment, "nightly");
    }
    contents.variant = has_builds ? variant_of_url(arena, index->url) : (Variant){0};
    contents.has_every_variant = contents.is_official && !contents.variant.kind;
    contents.nightly &= contents.is_official || contents.variant.kind;
    return contents;
}

/* Why the plan does not go by the index as it stands; NULL where there is nothing to say. */
static const char *remark_on(Knowledge *knowledge, Contents contents, const PackageRequest *request,
                             bool build_is_named) {
    Arena *arena = knowledge_arena(knowledge);
    const char *name = primary_framework(knowledge),
               *owner = planning_fact(knowledge, PLANNING_INDEX_OWNER, name);
    if (contents.is_pypi)
        return NULL;
    if (!contents.variant.kind && !contents.is_official)
        return "the tables do not know what it holds, so pip may take other builds from it than "
               "those planned";
    if (!request)
        return str_format(
            arena,
            "it decides the build of %s if another package needs that; name %s to have it planned",
            name, name);
    if (contents.nightly)
        return "it holds only nightly builds, which pip does not take for these requirements";
    if (contents.has_every_variant)
        return build_is_named
                   ? NULL
                   : str_format(arena,
                                "it holds %s for the CPU, ROCm and every CUDA, and pip takes the "
                                "tag that sorts last; add the planned one, such as +cu126",
                                name);
    return contents.is_official
               ? NULL
               : str_format(arena, "it is taken for a mirror of %s's index", owner ? owner : name);
}

static bool takes_nightly(const Indexes *indexes, const PackageRequest *request, bool only_source) {
    const Clause *pin = specifier_pin(request->specifier);
    return only_source ||
           ((!pin || pin->wildcard) &&
            (indexes->prereleases || specifier_invites_prereleases(request->specifier)));
}

/* Of one release, pip takes the tag that sorts last: none, cpu, cuNNN, rocm, xpu. */
static void weigh_other(IndexPolicy *policy, VariantKind other, bool build_is_named) {
    if (other == VARIANT_CPU && policy->cudas.count)
        policy->exclusive |= !build_is_named;
    else if (!build_is_named || (policy->exclusive && !policy->cudas.count))
        policy->other = other;
    policy->outranks = !build_is_named;
}

static bool is_in_use(const Indexes *indexes, const Index *index) {
    return !indexes->no_index || index->kind == PIP_FIND_LINKS;
}

/* Whether pip looks in some place that is not the index of one variant. */
static bool has_general_index(Knowledge *knowledge, const Indexes *indexes) {
    bool pypi = !indexes->no_index, other = false;
    FOR_EACH (index, indexes->all) {
        Contents contents = contents_of(knowledge, index);
        pypi &= index->kind != PIP_INDEX;
        /* A page of links that is not the framework's is there for some other package. */
        other |= is_in_use(indexes, index) && !contents.variant.kind && !contents.nightly &&
                 (index->kind != PIP_FIND_LINKS || contents.is_official || indexes->no_index);
    }
    return pypi || other;
}

const char *indexes_resolve(Knowledge *knowledge, const Indexes *indexes, PackageRequests requests,
                            IndexPolicy *policy, Gaps *remarks) {
    Arena *arena = knowledge_arena(knowledge);
    const char *name = primary_framework(knowledge);
    const PackageRequest *request = requests_find(requests, name);
    bool general = has_general_index(knowledge, indexes),
         named = requests_name_build(knowledge, requests);
    VariantKind other = VARIANT_UNSTATED;
    StrList lines = {0};
    *policy = (IndexPolicy){.package = name};
    FOR_EACH (index, indexes->all) {
        Contents contents = contents_of(knowledge, index);
        if (!is_in_use(indexes, index) || (request && request->wheel && contents.is_official))
            continue;
        bool binds = request && !request->wheel;
        if (binds && index->unset && (index->kind == PIP_INDEX || contents.is_official))
            return str_format(arena, "'%s' decides the build of %s, and %s is not set", index->text,
                              name, index->unset);
        binds &= !contents.nightly || (request && takes_nightly(indexes, request, !general));
        if (binds && contents.nightly && contents.variant.kind <= VARIANT_CUDA)
            return str_format(arena,
                              "'%s' gives a nightly build of %s, which the tables do not "
                              "describe; drop /nightly, or give the wheel to `whycuda check`",
                              index->text, name);
        const char *remark = remark_on(knowledge, contents, request, named);
        if (remark && !(binds && contents.nightly))
            gaps_add(arena, remarks, index->text, remark);
        if (!binds || !contents.variant.kind)
            continue;
        strlist_add_unique(arena, &lines, index->text);
        if (contents.variant.kind == VARIANT_CUDA)
            VEC_PUSH(arena, policy->cudas, contents.variant.cuda);
        else if (contents.variant.kind > other)
            other = contents.variant.kind;
    }
    policy->text = lines.count ? str_join(arena, lines, " with ") : NULL;
    policy->exclusive = lines.count && !general;
    weigh_other(policy, other, named);
    return NULL;
}

bool policy_holds(const IndexPolicy *policy, const Build *build) {
    FOR_EACH (cuda, policy->cudas)
        if (version_agrees(*cuda, build->cuda) && str_equal(build->package, policy->package) &&
            strlist_contains(build->channels, "index"))
            return true;
    return false;
}

bool policy_allows(const IndexPolicy *policy, Builds builds, const Build *build, Version release) {
    bool held = policy_holds(policy, build);
    if (!str_equal(build->package, policy->package))
        return true;
    if (policy->other || (policy->exclusive && !held))
        return false;
    FOR_EACH (rival, builds)
        if (policy->outranks && policy_holds(policy, rival) && build_is_release(rival, release) &&
            (!held || version_below(build->cuda, rival->cuda)))
            return false;
    return true;
}
