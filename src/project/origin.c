#include "project/origin.h"

#include "knowledge/planning.h"
#include "packaging/url.h"
#include "recipe/shell.h"

#include <string.h>

bool index_is_pypi(Knowledge *knowledge, const char *url) {
    const Row *row = table_find(knowledge_table(knowledge, "recipe_words.tsv"), "list", "pypi");
    return !url || (matches_any(url, row_text(row, "words")) &&
                    !variant_of_url(knowledge_arena(knowledge), url).kind);
}

static Origin of_variant(Variant variant) {
    return (Origin){variant.kind ? "index" : NULL, variant};
}

static Origin of_index(Knowledge *knowledge, const char *url) {
    if (index_is_pypi(knowledge, url))
        return (Origin){"pypi"};
    bool nightly = str_contains(url, "nightly");
    return of_variant(nightly ? (Variant){0} : variant_of_url(knowledge_arena(knowledge), url));
}

/* Other projects too keep their wheels under /whl/cu121. */
static bool holds_primary(Knowledge *knowledge, const char *url) {
    Arena *arena = knowledge_arena(knowledge);
    const char *name = primary_framework(knowledge);
    StrList segments = url_segments(arena, url);
    FOR_EACH (segment, segments)
        if (planning_matches(knowledge, PLANNING_INDEX_FOLDERS, name, *segment))
            return true;
    return planning_matches(knowledge, PLANNING_INDEX_HOST, name, url_host(arena, url));
}

static bool index_has(Knowledge *knowledge, Variant variant, const char *release) {
    Builds builds = builds_of(knowledge, primary_framework(knowledge));
    FOR_EACH (build, builds)
        if (build_is_release(build, version_parse(release)) &&
            version_agrees(build->cuda, variant.cuda) && strlist_contains(build->channels, "index"))
            return true;
    return false;
}

/* uv takes a package from the first index that has it. pip and Poetry take the best release of
 * all, and of one release a tagged build. */
static Origin of_shared_indexes(Knowledge *knowledge, const Selection *selection) {
    Arena *arena = selection->listing.arena;
    const Listing *listing = &selection->listing;
    Origin base = of_index(knowledge, listing->index), further = {0};
    if (listing->indexes_unknown)
        return (Origin){0};
    FOR_EACH (url, listing->extra_indexes) {
        Origin origin = of_index(knowledge, *url);
        if (str_equal(origin.channel, "pypi"))
            continue;
        if (!origin.channel || !holds_primary(knowledge, *url) || further.channel)
            return (Origin){0};
        if (listing->first_index_wins)
            return origin;
        further = origin;
    }
    if (!further.channel)
        return base;
    if (!str_equal(base.channel, "pypi"))
        return (Origin){0};
    const Listed *primary = listed_find(selection->packages, primary_framework(knowledge), false);
    const char *release = primary ? listed_release(arena, primary) : NULL;
    if (further.variant.kind == VARIANT_CPU ||
        (release && index_has(knowledge, further.variant, release)))
        return further;
    return release && further.variant.kind == VARIANT_CUDA ? base : (Origin){0};
}

/* PyPI takes only manylinux wheels without a tag, so such a wheel is PyPI's on any mirror. */
static Origin of_lock(Knowledge *knowledge, const Listed *listed) {
    Arena *arena = knowledge_arena(knowledge);
    Variant variant = listed->index ? variant_of_url(arena, listed->index) : (Variant){0};
    StrList wheels = listed_wheels(arena, listed);
    FOR_EACH (wheel, wheels)
        if (!variant.kind && str_matches(*wheel, "*manylinux*x86_64*"))
            return (Origin){"pypi"};
    return of_variant(variant);
}

const char *listed_chooses(const Listed *listed) {
    static const char choosers[] = "pytorch-cuda pytorch-gpu pytorch-cpu pytorch-mutex cpuonly";
    return listed->conda && matches_any(listed->name, choosers) ? "pytorch" : NULL;
}

static Version pinned_series(Arena *arena, const Listed *listed) {
    const Clause *pin = listed ? specifier_pin(specifier_read(arena, listed->specifier)) : NULL;
    return pin ? version_prefix(pep440_numbers(&pin->bound), 2) : (Version){0};
}

static const char *channel_name(const char *channel) {
    return matches_any(channel, "pytorch */pytorch */pytorch/")               ? "conda"
           : matches_any(channel, "conda-forge */conda-forge */conda-forge/") ? "conda-forge"
                                                                              : NULL;
}

/* The first of the file's channels that has the framework; the others are for other things. */
static const char *channel_of(const Listing *listing, const Listed *listed) {
    if (listed->channel)
        return channel_name(listed->channel);
    FOR_EACH (channel, listing->channels)
        if (!matches_any(*channel, "nvidia nvidia/* */nvidia pyg huggingface bioconda rapidsai"))
            return channel_name(*channel);
    return NULL;
}

/* The solver is not modelled: a build counts where the file names it. Without that, conda-forge's
 * follows the driver of the machine that solves. */
static Origin of_conda(const Selection *selection, const Listed *listed) {
    Arena *arena = selection->listing.arena;
    ListedPackages all = selection->packages;
    const char *build = listed->build ? listed->build : "", *named = strstr(build, "cuda");
    const Listed *chooser = listed_find(all, "pytorch-cuda", true);
    const char *channel = channel_of(&selection->listing, listed);
    if (str_contains(build, "cpu") || listed_find(all, "cpuonly", true) ||
        listed_find(all, "pytorch-cpu", true))
        return (Origin){channel ? channel : "conda", {VARIANT_CPU}};
    if (chooser || str_matches(build, "py*_cuda*"))
        channel = "conda";
    else if (str_matches(build, "cuda1*"))
        channel = "conda-forge";
    bool for_gpu =
        named || chooser || listed_find(all, "pytorch-gpu", true) || str_equal(channel, "conda");
    if (!chooser)
        chooser =
            listed_find(all, str_equal(channel, "conda") ? "cudatoolkit" : "cuda-version", true);
    Version cuda = variant_of_tag(named).cuda;
    cuda = cuda.count == 2 ? cuda : pinned_series(arena, chooser);
    /* conda-forge's build runs with any later minor version of its CUDA. */
    if (!variant_of_tag(named).kind && str_equal(channel, "conda-forge"))
        cuda = version_prefix(cuda, 1);
    return for_gpu && version_known(cuda) ? (Origin){channel, {VARIANT_CUDA, cuda}} : (Origin){0};
}

Origin origin_of(Knowledge *knowledge, const Selection *selection, const Listed *listed) {
    Arena *arena = selection->listing.arena;
    const char *tag = str_after(listed_release(arena, listed), "+");
    if (listed->conda)
        return of_conda(selection, listed);
    if (listed->url && !holds_primary(knowledge, listed->url))
        return (Origin){0};
    if (tag)
        return of_variant(variant_of_tag(tag));
    if (listed->url)
        return of_variant(variant_of_url(arena, listed->url));
    if (listed->release)
        return of_lock(knowledge, listed);
    return listed->index ? of_index(knowledge, listed->index)
                         : of_shared_indexes(knowledge, selection);
}
