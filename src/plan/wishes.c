#include "plan/wishes.h"

#include <string.h>

static const char *const aliases[][2] = {{"pytorch", "torch"},
                                         {"tensorflow-gpu", "tensorflow"},
                                         {"jaxlib", "jax"},
                                         {"cupy-cuda11x", "cupy"},
                                         {"cupy-cuda12x", "cupy"},
                                         {"cupy-cuda13x", "cupy"},
                                         {"onnxruntime-gpu", "onnxruntime"}};

static const char *const companions[] = {"torchvision", "torchaudio", "torchtext", "xformers"};

StrList component_names(Arena *arena) {
    return str_words(arena, "torch tensorflow jax cupy onnxruntime", " ");
}

StrList companion_names(Arena *arena) {
    return (StrList){arena_copy(arena, companions, sizeof companions), ARRAY_COUNT(companions),
                     ARRAY_COUNT(companions)};
}

bool wish_is_companion(const Wish *wish) {
    for (size_t i = 0; i < ARRAY_COUNT(companions); i++)
        if (str_equal(wish->name, companions[i]))
            return true;
    return false;
}

bool wish_is_of_torch(const Wish *wish) {
    return str_equal(wish->name, "torch") || wish_is_companion(wish);
}

bool wishes_name_torch_build(Wishes wishes) {
    FOR_EACH (wish, wishes)
        if (wish_is_of_torch(wish) && (wish->variant.kind || wish->from_pypi))
            return true;
    return false;
}

const Wish *wishes_find(Wishes wishes, const char *name) {
    FOR_EACH (wish, wishes)
        if (str_equal(wish->name, name))
            return wish;
    return NULL;
}

static StrList known_names(Arena *arena) {
    StrList names = component_names(arena);
    for (size_t i = 0; i < ARRAY_COUNT(companions); i++)
        VEC_PUSH(arena, names, companions[i]);
    return names;
}

const char *wish_name_of(Arena *arena, const char *name) {
    for (size_t i = 0; i < ARRAY_COUNT(aliases); i++)
        if (str_equal(name, aliases[i][0]))
            return aliases[i][1];
    return strlist_contains(known_names(arena), name) ? name : NULL;
}

const char *wish_unknown(Arena *arena, const char *name) {
    StrList names = known_names(arena);
    FOR_EACH (known, names)
        if (str_distance(name, *known) <= (strlen(*known) > 4 ? 2U : 1U))
            return str_format(arena, "unknown package '%s'; did you mean '%s'?", name, *known);
    return str_format(arena, "unknown package '%s'; the tables cover %s", name,
                      str_enumerate(arena, names));
}

const char *wish_too_long(Arena *arena, const char *name) {
    return str_format(arena, "what is asked of %s is longer than the limit of %d characters", name,
                      LONGEST_WISH);
}

/* What two wishes for one package disagree on, or NULL. */
static const char *difference(const Wish *a, const Wish *b) {
    if (version_compare(a->variant.cuda, b->variant.cuda) != 0)
        return "CUDA versions";
    if (a->variant.kind && b->variant.kind && a->variant.kind != b->variant.kind)
        return "builds";
    /* jax and jaxlib are one wish, and may each be a wheel. */
    bool rivals = a->wheel && b->wheel && str_equal(a->wheel->name, b->wheel->name);
    return rivals && !str_contains(a->text, b->text) ? "wheels" : NULL;
}

static void narrow(Arena *arena, Wish *earlier, Wish wish) {
    FOR_EACH (clause, wish.specifier)
        VEC_PUSH(arena, earlier->specifier, *clause);
    if (!earlier->variant.kind || wish.variant.cuda.count > earlier->variant.cuda.count)
        earlier->variant = wish.variant;
    /* Of jax and jaxlib, the second holds the compiled code. */
    if (wish.wheel && !(earlier->wheel && str_equal(wish.wheel->name, "jax"))) {
        earlier->wheel = wish.wheel;
        earlier->url = wish.url;
    }
    earlier->from_pypi |= wish.from_pypi;
    earlier->text = str_format(arena, "%s with %s", earlier->text, wish.text);
}

const char *wishes_merge(Arena *arena, Wishes *wishes, Wish wish) {
    FOR_EACH (earlier, *wishes) {
        if (!str_equal(earlier->name, wish.name))
            continue;
        if (str_equal(earlier->text, wish.text))
            return NULL;
        if (difference(earlier, &wish))
            return str_format(arena, "'%s' and '%s' name different %s", earlier->text, wish.text,
                              difference(earlier, &wish));
        if (strlen(earlier->text) + strlen(wish.text) > LONGEST_WISH)
            return wish_too_long(arena, wish.name);
        narrow(arena, earlier, wish);
        return NULL;
    }
    VEC_PUSH(arena, *wishes, wish);
    return NULL;
}
