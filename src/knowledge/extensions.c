#include "knowledge/extensions.h"

#include "base/map.h"

#include <string.h>

static void add_row(Arena *arena, const Row *row, Extensions *all) {
    Extension extension = {.package = row_text(row, "package"),
                           .release = row_text(row, "version"),
                           .needs = row_text(row, "torch"),
                           .framework = specifier_read(arena, row_text(row, "torch")),
                           .from_source = str_equal(row_text(row, "form"), "source"),
                           .platforms = str_words(arena, row_text(row, "platforms"), " "),
                           .pythons = str_words(arena, row_text(row, "pythons"), " "),
                           .glibc = row_version(row, "glibc"),
                           .archs = archs_of_row(arena, row),
                           .pins = str_words(arena, row_text(row, "pins"), " ")};
    StrList cudas = str_words(arena, row_text(row, "cuda"), " ");
    FOR_EACH (cuda, cudas)
        VEC_PUSH(arena, extension.cudas, version_parse(*cuda));
    if (!pep440_parse(arena, extension.release, &extension.version))
        return;
    const Clause *pin = specifier_pin(extension.framework);
    extension.numbers = pep440_numbers(&extension.version);
    extension.floor = specifier_floor(extension.framework);
    extension.pinned = pin ? pep440_numbers(&pin->bound) : (Version){0};
    VEC_PUSH(arena, *all, extension);
}

static void *none_read(Knowledge *knowledge) {
    return ARENA_NEW(knowledge_arena(knowledge), Map);
}

Extensions extensions_of(Knowledge *knowledge, const char *package) {
    Arena *arena = knowledge_arena(knowledge);
    Map *read = knowledge_derived(knowledge, "extensions.tsv", none_read);
    Extensions *all = map_get(read, package);
    if (all)
        return *all;
    all = ARENA_NEW(arena, Extensions);
    Table table = knowledge_table(knowledge, "extensions.tsv");
    FOR_EACH (row, table)
        if (str_equal(row->cells.items[0], package))
            add_row(arena, row, all);
    map_set(arena, read, str_copy(arena, package), all);
    return *all;
}

const Extension *extension_release(Knowledge *knowledge, const char *package, const char *release) {
    Extensions all = extensions_of(knowledge, package);
    PackageVersion version;
    if (!all.count || !pep440_parse(knowledge_arena(knowledge), release, &version))
        return NULL;
    version.local = NULL;
    FOR_EACH (extension, all)
        if (pep440_compare(&extension->version, &version) == 0)
            return extension;
    return NULL;
}

bool extension_accepts(Arena *arena, const Extension *extension, Version framework) {
    /* Most rows pin another release or ask for a later one, and every build is tried against each.
     */
    if (version_compare(extension->pinned, framework) != 0 ||
        version_compare(framework, extension->floor) < 0)
        return false;
    PackageVersion version = pep440_of(arena, framework);
    return specifier_contains(arena, extension->framework, &version);
}

const char *extension_pin(const Extension *extension, const char *package) {
    FOR_EACH (pin, extension->pins)
        if (str_starts(*pin, package) && str_starts(*pin + strlen(package), "=="))
            return *pin + strlen(package) + strlen("==");
    return NULL;
}

const char *extension_index_needs(Knowledge *knowledge, const Extension *extension) {
    return planning_fact_of_release(knowledge, PLANNING_FROM_INDEX, extension->package,
                                    extension->numbers);
}

bool extension_has_python(const Extension *extension, Version python) {
    return build_has_python(&(Build){.pythons = extension->pythons}, python);
}
