#include "collect/python/settings.h"

#include <string.h>

static const char *const deciding[] = {
    "CUDA_DISABLE_PTX_JIT", "CUDA_FORCE_PTX_JIT", "CUDA_VISIBLE_DEVICES", "JAX_PLATFORMS",
    "JAX_PLATFORM_NAME",    "LD_AUDIT",           "LD_LIBRARY_PATH",      "LD_PRELOAD",
    "PYTHONHOME",           "PYTHONNOUSERSITE",   "PYTHONPATH",           "PYTHONUSERBASE"};

bool variable_decides(const char *name) {
    for (size_t i = 0; i < ARRAY_COUNT(deciding); i++)
        if (str_equal(name, deciding[i]))
            return true;
    return false;
}

/* The first deciding variable that the line assigns, or unsets while it is set; or NULL. */
static const char *changed_by(Collector *collector, const char *line) {
    for (size_t i = 0; i < ARRAY_COUNT(deciding); i++) {
        const char *name = deciding[i];
        bool unsets = str_starts(line, "unset ") && variables_get(collector->variables, name);
        for (const char *at = line; (at = strstr(at, name)); at++) {
            size_t length = variable_name_length(at);
            bool whole = length == strlen(name) && (at == line || strchr(" \t;&|(\"'", at[-1]));
            if (whole && (unsets || at[length] == '=' || str_starts(at + length, "+=")))
                return name;
        }
    }
    return NULL;
}

void state_settings_in(Collector *collector, const char *path, const char *why) {
    Arena *arena = collector->arena;
    StrList lines = str_words(arena, tree_text(collector->tree, path), "\r\n"), names = {0};
    FOR_EACH (line, lines) {
        const char *start = *line + strspn(*line, " \t");
        /* A virtual environment's script puts back what it has put aside. */
        const char *name = *start == '#' || str_contains(start, "_OLD_VIRTUAL_PYTHONHOME")
                               ? NULL
                               : changed_by(collector, start);
        if (name)
            strlist_add_unique(arena, &names, name);
    }
    if (names.count)
        gaps_add(arena, collector->unchecked,
                 str_format(arena, "the setting of %s in %s", str_enumerate(arena, names), path),
                 why);
}

static bool is_beyond_the_rules(const Target *target, const char *name, const char *value) {
    if (str_starts(name, "JAX_"))
        return target_component(target, "jax") && !str_starts(value, "cuda") &&
               !str_starts(value, "gpu");
    return str_equal(name, "LD_AUDIT") || (str_ends(name, "_PTX_JIT") && !str_equal(value, "0"));
}

void state_unmodelled_settings(Collector *collector, const Target *target) {
    for (size_t i = 0; target->components.count && i < ARRAY_COUNT(deciding); i++) {
        const char *value = variables_get(collector->variables, deciding[i]);
        if (value && *value && is_beyond_the_rules(target, deciding[i], value))
            gaps_add(collector->arena, collector->unchecked,
                     str_format(collector->arena, "the effect of %s", deciding[i]),
                     "it is set, and changes which code runs or where; unset it and check again");
    }
}
