#include "collect/packages/conda.h"

#include "base/map.h"
#include "base/path.h"
#include "collect/packages/native_files.h"
#include "packaging/name.h"

#include <string.h>

const char *conda_package_name(Arena *arena, const char *record) {
    char *name = str_copy(arena, path_name(record));
    for (int i = 0; i < 2 && strrchr(name, '-'); i++)
        *strrchr(name, '-') = '\0';
    return name;
}

const char *conda_owner(Collector *collector, const char *prefix, const Library *library) {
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

/* A record's details of each file run to megabytes, and follow the two lists that are wanted. So it
 * is read only as far as these go, which is no JSON that a parser would take. */
static char *record_start(Collector *collector, Arena *scratch, const char *path) {
    enum { FIRST = 16 << 10, LARGEST = 16 << 20, COST_SHARE = 16 };
    File file;
    if (tree_open(collector->tree, path, &file))
        return NULL;
    char *text = NULL;
    for (size_t limit = FIRST, have = 0; limit <= LARGEST; limit *= 4) {
        size_t size = file.info.size < limit ? (size_t)file.info.size : limit;
        char *larger = arena_alloc(scratch, size + 1);
        text = have ? memcpy(larger, text, have) : larger;
        if (!tree_charge(collector->tree, size / COST_SHARE) ||
            !file_read_at(&file, have, text + have, size - have) || size < limit ||
            (str_contains(str_after(text, "\"files\":"), "]") &&
             str_contains(text, "\"depends\":")))
            break;
        have = size;
    }
    file_close(&file);
    return text;
}

/* The strings of the list under a key. */
static StrList list_under(Arena *scratch, const char *record, const char *key) {
    StrList texts = {0};
    const char *at = str_after(str_after(record, key), "[");
    while (at && *(at += strspn(at, " \t\r\n,")) == '"') {
        const char *end = strchr(at + 1, '"');
        if (end)
            VEC_PUSH(scratch, texts, str_slice(scratch, at + 1, (size_t)(end - at) - 1));
        at = end ? end + 1 : NULL;
    }
    return texts;
}

typedef struct {
    Collector *collector;
    Target *target;
    Map python_names; /* of the conda packages that hold a distribution */
} Reading;

static Package *distribution_within(const Reading *reading, const char *name, StrList files) {
    const char *prefix = reading->target->python.prefix, *metadata = NULL;
    FOR_EACH (file, files)
        if (!metadata && (str_ends(*file, "-info/METADATA") || str_ends(*file, "-info/PKG-INFO")) &&
            !str_contains(*file, "vendor/"))
            metadata = path_name(path_parent(reading->collector->arena, *file));
    tree_charge(reading->collector->tree, reading->target->packages.count);
    FOR_EACH (package, reading->target->packages)
        if (package->source && path_within(package->site, prefix) &&
            (metadata ? str_equal(path_name(package->source), metadata)
                      : str_equal(package->name, name) && package->from_conda))
            return package;
    return NULL;
}

/* NAME, NAME >=1.2,<2 or NAME 12.9.* BUILD. The constraints are conda's, so none is kept, but they
 * tell which CUDA the package is built for. */
static void add_dependency(Arena *arena, Package *package, const char *dependency) {
    const char *name = package_name_normal(arena, dependency, strcspn(dependency, " =<>"));
    const char *bound = dependency + strcspn(dependency, " =<>");
    if (!version_known(package->cuda) &&
        (str_equal(name, "cuda-version") || str_equal(name, "cudatoolkit")))
        package->cuda = version_prefix(version_parse(bound + strspn(bound, " >=")), 2);
    VEC_PUSH(arena, package->requirements, (Requirement){name, ""});
}

static void read_record(Reading *reading, const char *path, Arena *scratch) {
    Collector *collector = reading->collector;
    Arena *arena = collector->arena;
    const char *prefix = reading->target->python.prefix, *own = conda_package_name(arena, path);
    const char *name = package_name_normal(arena, own, strlen(own));
    const char *release = path_name(path) + strlen(own) + 1;
    const char *record = record_start(collector, scratch, path);
    StrList files = list_under(scratch, record, "\"files\":");
    Package *package = distribution_within(reading, name, files);
    if (package && !package->from_conda) /* pip has since put another release in its place */
        return;
    if (package) {
        map_set(arena, &reading->python_names, name, (void *)package->name);
        package->native_files.count = 0; /* a recipe may move what RECORD lists */
    } else {
        package = VEC_ADD(arena, reading->target->packages);
        *package = (Package){name,
                             str_slice(arena, release, strcspn(release, "-")),
                             prefix,
                             path,
                             .installer = "conda",
                             .from_conda = true};
    }
    FOR_EACH (file, files)
        if (is_native_file_name(path_name(*file)))
            VEC_PUSH(arena, package->native_files,
                     package->site == prefix ? str_copy(arena, *file)
                                             : path_join(arena, prefix, *file));
    StrList dependencies = list_under(scratch, record, "\"depends\":");
    FOR_EACH (dependency, dependencies)
        if (**dependency != '_')
            add_dependency(arena, package, *dependency);
    if (!version_known(package->cuda))
        return;
    FOR_EACH (file, files)
        if (str_starts(*file, "bin/") && !strchr(*file, '.') && !package->native_files.count)
            VEC_PUSH(arena, package->native_files, path_join(arena, prefix, *file));
}

void conda_collect(Collector *collector, Target *target) {
    Reading reading = {collector, target};
    StrList records = target->python.prefix ? tree_glob_in(collector->tree, target->python.prefix,
                                                           "conda-meta/*-*-*.json")
                                            : (StrList){0};
    FOR_EACH (record, records) {
        Arena *scratch = arena_create();
        read_record(&reading, *record, scratch);
        arena_destroy(scratch);
    }
    FOR_EACH (package, target->packages)
        FOR_EACH (requirement, package->requirements) {
            const char *name = map_get(&reading.python_names, requirement->name);
            requirement->name = name ? name : requirement->name;
        }
}
