#include "rules/symptoms/step_notation.h"

#include <string.h>

/* TEXT, or TEXT${VARIABLE}REST. */
static FixValue value_of(Arena *arena, const char *text) {
    const char *start = strstr(text, "${"), *end = start ? strchr(start, '}') : NULL;
    if (!end)
        return (FixValue){text};
    return (FixValue){start > text ? str_slice(arena, text, (size_t)(start - text)) : NULL,
                      str_slice(arena, start + 2, (size_t)(end - start - 2)), end + 1};
}

static bool read_step(Arena *arena, const char *text, FixStep *step) {
    const char *verb = str_slice(arena, text, strcspn(text, " ")), *rest = str_after(text, " ");
    const char *value = str_after(rest, "=");
    if (!rest || !*rest) {
        *step = step_restart();
        return str_equal(text, "restart");
    }
    if (str_equal(verb, "run"))
        *step = step_run(rest);
    else if (str_equal(verb, "any"))
        *step = step_portable(rest);
    else if (str_equal(verb, "root"))
        *step = step_root(rest);
    else if (str_equal(verb, "as-written"))
        *step = step_with_sudo(rest);
    else if (str_equal(verb, "unset"))
        *step = step_set(arena, rest, NULL);
    else if (value && (str_equal(verb, "set") || str_equal(verb, "prepend")))
        *step = step_change(arena, str_equal(verb, "set") ? FIX_SET : FIX_PREPEND,
                            str_slice(arena, rest, strcspn(rest, "=")), value_of(arena, value));
    else if (str_equal(verb, "install") || str_equal(verb, "remove"))
        *step = (FixStep){str_equal(verb, "install") ? FIX_INSTALL : FIX_REMOVE,
                          .packages = str_words(arena, rest, " ")};
    else if (str_equal(verb, "conda-forge"))
        *step = step_conda_install(arena, NULL, verb, rest);
    else if (str_equal(verb, "deb"))
        *step = step_system_install(arena, FORMAT_DEB, rest);
    else
        return false;
    return true;
}

FixSteps steps_read(Arena *arena, const char *text) {
    StrList lines = str_words(arena, text ? str_replace(arena, text, " ;; ", "\n") : NULL, "\n");
    FixSteps steps = {0};
    FOR_EACH (line, lines)
        if (!read_step(arena, *line, VEC_ADD(arena, steps)))
            return (FixSteps){0};
    return steps;
}
