/* The packages that need no judging. */
#include "knowledge/planning.h"
#include "project/stating.h"
#include "recipe/shell.h"

static const Row *row_of(const Stating *stating, const char *name) {
    Table rows = knowledge_table(stating->knowledge, "recipe_packages.tsv");
    FOR_EACH (row, rows)
        if (matches_any(name, row_text(row, "names")))
            return row;
    return NULL;
}

static bool is_word_of(const Stating *stating, const char *list, const char *word) {
    Table rows = knowledge_table(stating->knowledge, "recipe_words.tsv");
    FOR_EACH (row, rows)
        if (str_equal(row_text(row, "list"), list) && matches_any(word, row_text(row, "words")))
            return true;
    return false;
}

bool needs_primary(const Stating *stating, const Listed *listed) {
    const Row *row = row_of(stating, listed->name);
    return is_companion(stating->knowledge, listed->name) || row_text(row, "torch") ||
           str_equal(row_text(row, "kind"), "pins-torch");
}

static bool is_near_gpu(const Stating *stating, const char *name) {
    const Row *row = row_of(stating, name);
    if (row)
        return !matches_any(row_text(row, "kind"), "plain needed");
    return package_name_suggests_gpu(name) ||
           package_traits(stating->knowledge, name, NULL)->value[TRAIT_COMPILES];
}

/* A wheel for any platform holds no compiled code, but may write kernels for a compiler. */
static bool is_pure(const Stating *stating, const Listed *listed) {
    StrList wheels = listed_wheels(stating->arena, listed);
    FOR_EACH (wheel, wheels)
        if (!str_ends(*wheel, "-none-any.whl"))
            return false;
    FOR_EACH (need, listed->needs)
        if (matches_any(*need, "nvidia-cu* *triton"))
            return false;
    return wheels.count && !is_near_gpu(stating, listed->name);
}

bool is_harmless(const Stating *stating, const Listed *listed) {
    const Row *row = row_of(stating, normal_name(stating->arena, listed->name));
    bool listed_as_plain = matches_any(row_text(row, "kind"), "plain needed") && !listed->url;
    if (listed->conda)
        return !str_contains(listed->build, "cuda") &&
               (listed_as_plain || is_word_of(stating, "conda-package", listed->name) ||
                is_word_of(stating, "conda-runtime", listed->name) ||
                (str_starts(listed->build, "pyh") && !is_near_gpu(stating, listed->name)));
    if (stating->locked)
        return listed_as_plain || is_pure(stating, listed);
    FOR_EACH (extra, listed->extras)
        listed_as_plain &= is_word_of(stating, "extra", *extra);
    return listed_as_plain;
}
