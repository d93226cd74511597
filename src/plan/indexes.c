#include "plan/indexes.h"

#include "packaging/url.h"

enum { MOST_INDEXES = 32 };

/* What an index is known to hold. */
typedef struct {
    bool is_pypi, is_pytorch;
    bool has_every_variant;
    bool nightly;
    Variant variant; /* of all the builds of torch in it */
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

/* Other projects too keep their wheels under /whl/cu121 or /whl/cpu, so the tag speaks of torch
 * only in PyTorch's index, in a mirror that is named after it, or where torch has no other source.
 */
static Contents contents_of(Arena *arena, const Index *index) {
    const char *host = url_host(arena, index->url);
    StrList segments = url_segments(arena, index->url);
    Contents contents = {.is_pypi =
                             str_equal(host, "pypi.org") || str_equal(host, "pypi.python.org"),
                         .is_pytorch = str_ends(host, ".pytorch.org")};
    bool has_torch = contents.is_pytorch || index->kind == PIP_INDEX;
    FOR_EACH (segment, segments) {
        has_torch |= str_contains(*segment, "pytorch") || str_equal(*segment, "torch") ||
                     str_equal(*segment, "torch_stable.html");
        contents.nightly |= str_contains(*segment, "nightly");
    }
    contents.variant = has_torch ? variant_of_url(arena, index->url) : (Variant){0};
    contents.has_every_variant = contents.is_pytorch && !contents.variant.kind;
    contents.nightly &= contents.is_pytorch || contents.variant.kind;
    return contents;
}

/* Why the plan does not go by the index as it stands; NULL where there is nothing to say. */
static const char *remark_on(Contents contents, const Wish *torch, bool build_is_named) {
    if (contents.is_pypi)
        return NULL;
    if (!contents.variant.kind && !contents.is_pytorch)
        return "the tables do not know what it holds, so pip may take other builds from it than "
               "those planned";
    if (!torch)
        return "it decides the build of torch if another package needs that; name torch to have it "
               "planned";
    if (contents.nightly)
        return "it holds only nightly builds, which pip does not take for these requirements";
    if (contents.has_every_variant)
        return build_is_named
                   ? NULL
                   : "it holds torch for the CPU, ROCm and every CUDA, and pip takes the "
                     "tag that sorts last; add the planned one, such as +cu126";
    return contents.is_pytorch ? NULL : "it is taken for a mirror of PyTorch's index";
}

static bool takes_nightly(const Indexes *indexes, const Wish *torch, bool only_source) {
    const Clause *pin = specifier_pin(torch->specifier);
    return only_source ||
           ((!pin || pin->wildcard) &&
            (indexes->prereleases || specifier_invites_prereleases(torch->specifier)));
}

/* Of one release, pip takes the tag that sorts last: none, cpu, cuNNN, rocm, xpu. */
static void weigh_other(TorchSource *source, VariantKind other, bool build_is_named) {
    if (other == VARIANT_CPU && source->cudas.count)
        source->exclusive |= !build_is_named;
    else if (!build_is_named || (source->exclusive && !source->cudas.count))
        source->other = other;
    source->outranks = !build_is_named;
}

static bool is_in_use(const Indexes *indexes, const Index *index) {
    return !indexes->no_index || index->kind == PIP_FIND_LINKS;
}

/* Whether pip looks in some place that is not one of torch's variants. */
static bool has_general_index(Arena *arena, const Indexes *indexes) {
    bool pypi = !indexes->no_index, other = false;
    FOR_EACH (index, indexes->all) {
        Contents contents = contents_of(arena, index);
        pypi &= index->kind != PIP_INDEX;
        /* A page of links that is not PyTorch's is there for some other package. */
        other |= is_in_use(indexes, index) && !contents.variant.kind && !contents.nightly &&
                 (index->kind != PIP_FIND_LINKS || contents.is_pytorch || indexes->no_index);
    }
    return pypi || other;
}

const char *indexes_resolve(Arena *arena, const Indexes *indexes, Wishes wishes,
                            TorchSource *source, Gaps *remarks) {
    const Wish *torch = wishes_find(wishes, "torch");
    bool general = has_general_index(arena, indexes), named = wishes_name_torch_build(wishes);
    VariantKind other = VARIANT_UNSTATED;
    StrList lines = {0};
    *source = (TorchSource){0};
    FOR_EACH (index, indexes->all) {
        Contents contents = contents_of(arena, index);
        if (!is_in_use(indexes, index) || (torch && torch->wheel && contents.is_pytorch))
            continue;
        bool binds = torch && !torch->wheel;
        if (binds && index->unset && (index->kind == PIP_INDEX || contents.is_pytorch))
            return str_format(arena, "'%s' decides the build of torch, and %s is not set",
                              index->text, index->unset);
        binds &= !contents.nightly || (torch && takes_nightly(indexes, torch, !general));
        if (binds && contents.nightly && contents.variant.kind <= VARIANT_CUDA)
            return str_format(arena,
                              "'%s' gives a nightly build of torch, which the tables do not "
                              "describe; drop /nightly, or give the wheel to `whycuda check`",
                              index->text);
        const char *remark = remark_on(contents, torch, named);
        if (remark && !(binds && contents.nightly))
            gaps_add(arena, remarks, index->text, remark);
        if (!binds || !contents.variant.kind)
            continue;
        strlist_add_unique(arena, &lines, index->text);
        if (contents.variant.kind == VARIANT_CUDA)
            VEC_PUSH(arena, source->cudas, contents.variant.cuda);
        else if (contents.variant.kind > other)
            other = contents.variant.kind;
    }
    source->text = lines.count ? str_join(arena, lines, " with ") : NULL;
    source->exclusive = lines.count && !general;
    weigh_other(source, other, named);
    return NULL;
}

bool torch_source_holds(const TorchSource *source, const Build *build) {
    FOR_EACH (cuda, source->cudas)
        if (version_agrees(*cuda, build->cuda) && str_equal(build->package, "torch") &&
            strlist_contains(build->channels, "index"))
            return true;
    return false;
}

bool torch_source_allows(const TorchSource *source, Builds builds, const Build *build,
                         Version release) {
    bool held = torch_source_holds(source, build);
    if (!str_equal(build->package, "torch"))
        return true;
    if (source->other || (source->exclusive && !held))
        return false;
    FOR_EACH (rival, builds)
        if (source->outranks && build_is_release(rival, release) &&
            torch_source_holds(source, rival) && (!held || version_below(build->cuda, rival->cuda)))
            return false;
    return true;
}
