#include "knowledge/packages.h"

#include "base/map.h"
#include "packaging/specifier.h"

#include <string.h>

#define TRAIT_KEY(name, key) key,
static const char *const keys[] = {PACKAGE_TRAITS(TRAIT_KEY)};

typedef struct {
    TraitRow row;
    Specifier releases;
} Entry;

/* The table, parsed once, and the answers given so far: rules ask again for every fix. */
typedef struct {
    VEC(Entry) entries;
    Map answers;
} Index;

static TraitKind trait_named(const char *word) {
    size_t length = strcspn(word, "=");
    TraitKind trait = 0;
    while (trait < TRAIT_COUNT && (strncmp(keys[trait], word, length) != 0 || keys[trait][length]))
        trait++;
    return trait;
}

const char *unknown_trait(Arena *arena, const char *traits) {
    StrList words = str_words(arena, traits, " ");
    FOR_EACH (word, words)
        if (trait_named(*word) == TRAIT_COUNT)
            return *word;
    return NULL;
}

static void *build_index(Knowledge *knowledge) {
    Arena *arena = knowledge_arena(knowledge);
    Index *index = ARENA_NEW(arena, Index);
    Table table = knowledge_table(knowledge, "packages.tsv");
    FOR_EACH (row, table) {
        Traits *traits = ARENA_NEW(arena, Traits);
        StrList words = str_words(arena, row_text(row, "traits"), " ");
        FOR_EACH (word, words)
            if (trait_named(*word) < TRAIT_COUNT)
                traits->value[trait_named(*word)] = strchr(*word, '=') ? str_after(*word, "=") : "";
        VEC_PUSH(arena, index->entries,
                 (Entry){{str_words(arena, row_text(row, "packages"), " "), traits},
                         specifier_read(arena, row_text(row, "releases"))});
    }
    return index;
}

static bool applies(Arena *arena, const Entry *entry, const char *name, const char *release) {
    bool named = false;
    FOR_EACH (pattern, entry->row.packages)
        named = named || (**pattern == *name && str_matches(name, *pattern));
    if (!named || !entry->releases.count)
        return named;
    /* A nightly behaves as the release that it leads to. */
    Version numbers = version_parse(release);
    PackageVersion version = pep440_of(arena, numbers);
    return version_known(numbers) && specifier_contains(arena, entry->releases, &version);
}

const Traits *package_traits(Knowledge *knowledge, const char *name, const char *release) {
    static const Traits none;
    Arena *arena = knowledge_arena(knowledge);
    Index *index = knowledge_derived(knowledge, "packages.tsv", build_index);
    char key[256];
    release = release ? release : "";
    if (!name || strlen(name) + strlen(release) + 1 >= sizeof key)
        return &none;
    stpcpy(stpcpy(stpcpy(key, name), " "), release);
    const Traits *known = map_get(&index->answers, key);
    if (known)
        return known;
    Traits *traits = NULL;
    FOR_EACH (entry, index->entries) {
        if (!applies(arena, entry, name, release))
            continue;
        traits = traits ? traits : ARENA_NEW(arena, Traits);
        for (TraitKind trait = 0; trait < TRAIT_COUNT; trait++)
            if (!traits->value[trait])
                traits->value[trait] = entry->row.traits->value[trait];
    }
    map_set(arena, &index->answers, str_copy(arena, key), traits ? traits : (void *)&none);
    return traits ? traits : &none;
}

StrList trait_list(Arena *arena, const Traits *traits, TraitKind trait) {
    return str_words(arena, traits->value[trait], ",");
}

bool trait_matches(const Traits *traits, TraitKind trait, const char *text) {
    char pattern[128];
    for (const char *at = traits->value[trait]; at && *at; at += *at == ',') {
        size_t length = strcspn(at, ","),
               kept = length < sizeof pattern ? length : sizeof pattern - 1;
        memcpy(pattern, at, kept);
        pattern[kept] = '\0';
        if (str_matches(text, pattern))
            return true;
        at += length;
    }
    return false;
}

TraitRows packages_with_trait(Knowledge *knowledge, TraitKind trait) {
    Index *index = knowledge_derived(knowledge, "packages.tsv", build_index);
    TraitRows rows = {0};
    FOR_EACH (entry, index->entries)
        if (entry->row.traits->value[trait])
            VEC_PUSH(knowledge_arena(knowledge), rows, entry->row);
    return rows;
}

static void *list_library_packages(Knowledge *knowledge) {
    Map *names = ARENA_NEW(knowledge_arena(knowledge), Map);
    Table table = knowledge_table(knowledge, "libraries.tsv");
    FOR_EACH (row, table) {
        const char *cells[] = {row_text(row, "wheel"), row_text(row, "conda")};
        for (size_t i = 0; i < ARRAY_COUNT(cells); i++)
            if (cells[i])
                map_set(knowledge_arena(knowledge), names, cells[i], row);
    }
    return names;
}

static void *list_framework_files(Knowledge *knowledge) {
    Arena *arena = knowledge_arena(knowledge);
    StrList *patterns = ARENA_NEW(arena, StrList);
    Index *index = knowledge_derived(knowledge, "packages.tsv", build_index);
    FOR_EACH (entry, index->entries) {
        const Traits *traits = entry->row.traits;
        const char *folder = traits->value[TRAIT_PART_OF] ? entry->row.packages.items[0]
                                                          : traits->value[TRAIT_FRAMEWORK];
        StrList own = trait_list(arena, traits, TRAIT_OWN);
        if (folder)
            VEC_PUSH(arena, *patterns, str_format(arena, "*/%s/*", folder));
        FOR_EACH (name, own)
            if (str_starts(*name, "lib"))
                VEC_PUSH(arena, *patterns, str_format(arena, "*/%s", *name));
    }
    return patterns;
}

bool is_framework_file(Knowledge *knowledge, const char *path) {
    const StrList *patterns = knowledge_derived(knowledge, "framework files", list_framework_files);
    const char *inside = str_after(path, "-packages"); /* an environment may be named after one */
    FOR_EACH (pattern, *patterns)
        if (str_matches(inside ? inside : path, *pattern))
            return true;
    return false;
}

bool package_name_suggests_gpu(const char *name) {
    return str_contains(name, "gpu") || str_contains(name, "cuda") || str_contains(name, "-cu1");
}

bool package_is_library(Knowledge *knowledge, const char *name) {
    const Map *names = knowledge_derived(knowledge, "library packages", list_library_packages);
    const char *suffix = strrchr(name, '-');
    bool for_one_cuda = str_starts(suffix, "-cu") && is_digit(suffix[3]);
    return map_get(names, for_one_cuda
                              ? str_slice(knowledge_arena(knowledge), name, (size_t)(suffix - name))
                              : name) ||
           package_traits(knowledge, name, NULL)->value[TRAIT_LIBRARY];
}
