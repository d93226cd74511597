#include "collect/packages/packages.h"

#include "base/decode.h"
#include "base/path.h"
#include "packaging/dependency.h"
#include "packaging/name.h"
#include "packaging/variant.h"

#include <string.h>

static const char *const relevant_names[] = {
    "torch",          "torchvision", "torchaudio",      "torchtext", "xformers", "triton",
    "pytorch-triton", "tensorflow*", "tf-nightly*",     "jax",       "jaxlib",   "jax-cuda*",
    "cupy*",          "onnxruntime", "onnxruntime-gpu", "nvidia-*",  "tensorrt*"};

/* NAME-VERSION.dist-info, NAME-VERSION-py3.8.egg-info, or in a source folder NAME.egg-info. */
static bool parse_folder_name(Collector *collector, const char *site, const char *entry,
                              Distribution *distribution) {
    Arena *arena = collector->arena;
    if ((!str_ends(entry, ".dist-info") && !str_ends(entry, ".egg-info")) || *entry == '~')
        return false;
    const char *stem = str_slice(arena, entry, (size_t)(strrchr(entry, '.') - entry));
    const char *release = str_after(stem, "-");
    *distribution = (Distribution){package_name_normal(arena, stem, strcspn(stem, "-")), NULL, site,
                                   path_join(arena, site, entry)};
    distribution->release =
        release ? str_slice(arena, release, strcspn(release, "-"))
                : str_field(arena, distribution_file(collector, distribution, "PKG-INFO"),
                            "Version", ':');
    return distribution->release != NULL;
}

/* An egg is itself on sys.path, as NAME-VERSION-py3.8.egg, and holds its metadata in EGG-INFO. */
static bool parse_egg_name(Collector *collector, const char *site, Distribution *distribution) {
    const char *as_metadata = str_format(collector->arena, "%s-info", path_name(site));
    if (!str_ends(site, ".egg") || !parse_folder_name(collector, site, as_metadata, distribution))
        return false;
    distribution->metadata = path_join(collector->arena, site, "EGG-INFO");
    return true;
}

Distributions distributions_list(Collector *collector, const Python *python) {
    Distributions all = {0};
    FOR_EACH (site, python->search_path) {
        StrList entries;
        int error = tree_list(collector->tree, *site, &entries);
        if (error)
            gaps_add(collector->arena, collector->unchecked,
                     str_format(collector->arena, "the packages in %s", *site), strerror(error));
        Distribution distribution;
        if (parse_egg_name(collector, *site, &distribution))
            VEC_PUSH(collector->arena, all, distribution);
        FOR_EACH (entry, entries)
            if (parse_folder_name(collector, *site, *entry, &distribution))
                VEC_PUSH(collector->arena, all, distribution);
    }
    return all;
}

const Distribution *distributions_find(Distributions all, const char *pattern, const char *site) {
    FOR_EACH (distribution, all)
        if (str_matches(distribution->name, pattern) &&
            (!site || str_equal(distribution->site, site)))
            return distribution;
    return NULL;
}

const char *distribution_file(Collector *collector, const Distribution *distribution,
                              const char *name) {
    return tree_text(collector->tree, path_join(collector->arena, distribution->metadata, name));
}

/* Markers are not evaluated, so a requirement that has any may not apply here. One that cannot be
 * read is kept for its name. */
static void add_requirement(Arena *arena, Arena *scratch, const char *line, Package *package) {
    Dependency dependency;
    const char *problem = dependency_parse(scratch, line, &dependency);
    if (dependency.name)
        VEC_PUSH(arena, package->requirements,
                 (Requirement){str_copy(arena, dependency.name),
                               str_copy(arena, specifier_text(scratch, dependency.specifier)),
                               .optional = problem || dependency.marker});
}

static void read_requirements(Collector *collector, const Distribution *distribution,
                              Package *package) {
    enum { HEADERS_LIMIT = 48 << 10 };
    static const char field[] = "\nRequires-Dist:";
    Arena *arena = collector->arena;
    char *bytes = NULL;
    size_t length = 0;
    if (tree_read(collector->tree, path_join(arena, distribution->metadata, "METADATA"),
                  HEADERS_LIMIT, &bytes, &length))
        return;
    Arena *scratch = arena_create();
    char *text = decode_lines(scratch, bytes, length), *description = strstr(text, "\n\n");
    if (description)
        *description = '\0';
    for (const char *line = text; (line = str_after(line, field));)
        add_requirement(arena, scratch, str_slice(scratch, line, strcspn(line, "\n")), package);
    arena_destroy(scratch);
}

/* What the module's own version.py says, or NULL. */
static const char *module_release(Collector *collector, const Distribution *distribution) {
    const char *path =
        str_format(collector->arena, "%s/%s/version.py", distribution->site, distribution->name);
    return str_field(collector->arena, tree_text(collector->tree, path), "__version__", '=');
}

/* torch's companions put the build's tag in version.py even where the wheel's name lacks it. */
static const char *tagged_release(Collector *collector, const Distribution *distribution) {
    if (str_contains(distribution->release, "+") || !str_starts(distribution->name, "torch"))
        return distribution->release;
    const char *tagged = module_release(collector, distribution);
    return str_starts(tagged, distribution->release) ? tagged : distribution->release;
}

void packages_add(Collector *collector, const Distribution *distribution, Target *target) {
    FOR_EACH (package, target->packages)
        if (str_equal(package->source, distribution->metadata))
            return;
    Package package = {distribution->name, distribution->release, distribution->site,
                       distribution->metadata};
    if (!str_starts(package.name, "nvidia-")) {
        const char *release = tagged_release(collector, distribution);
        package.cuda = variant_cuda_of_release(release);
        package.has_cuda = version_known(package.cuda) ? YES
                           : str_ends(release, "+cpu") ? NO
                                                       : UNKNOWN;
        package.from_conda =
            str_starts(distribution_file(collector, distribution, "INSTALLER"), "conda");
        read_requirements(collector, distribution, &package);
    }
    VEC_PUSH(collector->arena, target->packages, package);
}

/* pip and conda, installing over each other, leave the metadata of a release that is gone. */
static bool is_left_behind(Collector *collector, Distributions all,
                           const Distribution *distribution) {
    FOR_EACH (other, all) {
        if (!str_equal(other->name, distribution->name) ||
            !str_equal(other->site, distribution->site) ||
            str_equal(other->release, distribution->release))
            continue;
        const char *present = module_release(collector, distribution);
        if (str_starts(present, other->release) && !str_starts(present, distribution->release))
            return true;
    }
    return false;
}

void packages_add_relevant(Collector *collector, Distributions all, Target *target) {
    FOR_EACH (distribution, all)
        for (size_t i = 0; i < ARRAY_COUNT(relevant_names); i++)
            if (str_matches(distribution->name, relevant_names[i]) &&
                tree_charge(collector->tree, all.count) && /* each is compared with all */
                !is_left_behind(collector, all, distribution))
                packages_add(collector, distribution, target);
}

/* conda-meta/NAME-VERSION-BUILD.json gives NAME. */
static const char *conda_package_name(Arena *arena, const char *record) {
    char *name = str_copy(arena, path_name(record));
    for (int i = 0; i < 2 && strrchr(name, '-'); i++)
        *strrchr(name, '-') = '\0';
    return name;
}

static const char *conda_owner(Collector *collector, const char *prefix, const Library *library) {
    Arena *arena = collector->arena;
    const char *listed = str_format(arena, "/%s\"", path_name(library->name));
    StrList records = tree_glob_in(collector->tree, prefix, "conda-meta/*.json");
    FOR_EACH (record, records) {
        const char *name = conda_package_name(arena, *record);
        bool may_own = str_contains(name, "torch") ? library->kind.role == ROLE_NONE
                                                   : str_contains(name, "cudatoolkit") ||
                                                         str_contains(name, library->kind.id) ||
                                                         str_equal(name, library->kind.conda);
        if (may_own && str_contains(tree_text(collector->tree, *record), listed))
            return name;
    }
    return NULL;
}

void packages_find_owner(Collector *collector, const Target *target, Library *library) {
    Arena *arena = collector->arena;
    const char *prefix = target->python.prefix ? target->python.prefix : target->path;
    if (prefix && (!library->path || path_within(library->path, prefix)))
        library->package = conda_owner(collector, prefix, library);
    library->package_from_conda = library->package != NULL;
    const char *listed = str_format(arena, "/%s,", path_name(library->name));
    FOR_EACH (package, target->packages) {
        if (library->package)
            return;
        bool near = !library->path || path_within(library->path, package->site);
        if (near &&
            str_contains(tree_text(collector->tree, path_join(arena, package->source, "RECORD")),
                         listed))
            library->package = str_format(arena, "%s==%s", package->name, package->release);
    }
}

VersionFact conda_lowest_dependency(Collector *collector, const char *prefix, const char *package,
                                    const char *dependency) {
    /* `depends` stands before the list of files, which runs to megabytes. */
    enum { HEAD = 16 << 10 };
    Arena *arena = collector->arena;
    if (!prefix)
        return (VersionFact){0};
    StrList records =
        tree_glob_in(collector->tree, prefix, str_format(arena, "conda-meta/%s-*.json", package));
    FOR_EACH (record, records) {
        char *head = NULL;
        if (!str_equal(conda_package_name(arena, *record), package) ||
            tree_read(collector->tree, *record, HEAD, &head, NULL))
            continue;
        const char *bound =
            str_after(str_after(head, "\"depends\""), str_format(arena, "%s >=", dependency));
        return (VersionFact){version_parse(bound), *record};
    }
    return (VersionFact){0};
}
