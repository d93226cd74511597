#include "plan/writer_cmd.h"

#include "plan/arguments.h"

/* No escape serves both cmd.exe and PowerShell, so what would end the quotes or run within them
 * goes. */
static const char *for_double_quotes(Arena *arena, const char *text) {
    static const char *const active[] = {"\"", "`", "\n", "\r", "\u201c", "\u201d", "\u201e"};
    for (size_t i = 0; i < ARRAY_COUNT(active); i++)
        text = str_replace(arena, text, active[i], "");
    return str_replace(arena, text, "$(", "_(");
}

static bool is_plain(Arena *arena, const char *word) {
    return str_equal(str_shell_quote(arena, word), word);
}

const char *cmd_command(Arena *arena, StrList words) {
    VEC_DETACH(arena, words);
    FOR_EACH (word, words)
        if (!is_plain(arena, *word))
            *word = str_format(arena, "\"%s\"",
                               for_double_quotes(arena, str_replace(arena, *word, "\"", "'")));
    return str_join(arena, words, " ");
}

/* cmd.exe knows no single quotes, and PowerShell takes double ones too. But it takes a quoted word
 * for a string, not for a program, so the backslashes of an interpreter's path are no reason. */
static const char *installer_command(Arena *arena, const FixStep *step) {
    StrList words = installer_arguments(arena, step, false);
    FOR_EACH (word, words) {
        bool is_interpreter = *word == step->python.interpreter;
        if (!is_plain(arena, is_interpreter ? str_replace(arena, *word, "\\", "/") : *word))
            *word = str_format(arena, "\"%s\"", for_double_quotes(arena, *word));
    }
    return str_join(arena, words, " ");
}

/* NULL where there is none. */
static const char *command_of(Arena *arena, const FixStep *step) {
    switch (step->kind) {
    case FIX_INSTALL:
    case FIX_REMOVE:
        return step->format <= FORMAT_CONDA ? installer_command(arena, step) : NULL;
    case FIX_SET:
        return step->values.items->variable
                   ? NULL
                   : str_format(arena, "set \"%s=%s\"", step->variable,
                                for_double_quotes(arena, step->values.items->text));
    case FIX_UNSET:
        return str_format(arena, "set \"%s=\"", step->variable);
    case FIX_RUN:
        return step->portable ? step->command : NULL;
    default:
        return NULL;
    }
}

StrList write_cmd(Arena *arena, FixSteps steps) {
    StrList lines = {0};
    FOR_EACH (step, steps) {
        if (step->kind == FIX_DRIVER || step->kind == FIX_EDIT) {
            FOR_EACH (line, step->lines)
                VEC_PUSH(arena, lines, *line);
            continue;
        }
        const char *command = command_of(arena, step);
        if (!command)
            return (StrList){0};
        VEC_PUSH(arena, lines, command);
    }
    return lines;
}
