#include "plan/writer_sh.h"

#include "plan/arguments.h"

static const char *in_double_quotes(Arena *arena, const char *text) {
    static const char *const active[] = {"\\", "\"", "$", "`"};
    for (size_t i = 0; text && i < ARRAY_COUNT(active); i++)
        text = str_replace(arena, text, active[i], str_format(arena, "\\%s", active[i]));
    return text ? text : "";
}

/* "$NAME/rest", without the quotes. */
static const char *reference(Arena *arena, const FixValue *value) {
    if (!value->variable)
        return "";
    const char *rest = in_double_quotes(arena, value->rest);
    bool runs_on = is_letter(*rest) || is_digit(*rest) || *rest == '_';
    return str_format(arena, runs_on ? "${%s}%s" : "$%s%s", value->variable, rest);
}

StrList sh_values(Arena *arena, const FixStep *step) {
    StrList words = {0};
    FOR_EACH (value, step->values) {
        const char *quote = value->variable ? "\"" : "";
        VEC_PUSH(arena, words,
                 str_format(arena, "%s%s%s%s%s", value->in_site ? "\"$site\"/" : "",
                            value->text ? str_shell_quote(arena, value->text) : "", quote,
                            reference(arena, value), quote));
    }
    return words;
}

const char *sh_assignment(Arena *arena, const FixStep *step) {
    const char *name = step->variable, *words = str_join(arena, sh_values(arena, step), ":");
    const FixValue *first = step->values.items;
    if (step->kind == FIX_SET)
        return str_format(arena, "%s=%s", name, words);
    if (step->kind == FIX_APPEND)
        return str_format(arena, "%s=\"$%s %s%s\"", name, name,
                          in_double_quotes(arena, first->text), reference(arena, first));
    /* An empty entry would stand for the current folder. PATH is never empty. */
    const char *old =
        str_equal(name, "PATH") ? ":$PATH" : str_format(arena, "${%s:+:$%s}", name, name);
    if (step->values.count == 1 && !first->text)
        return str_format(arena, "%s=\"%s%s\"", name, reference(arena, first), old);
    return str_format(arena, "%s=%s\"%s\"", name, words, old);
}

const char *sh_site_query(Arena *arena, const FixStep *step) {
    FOR_EACH (value, step->values)
        if (value->in_site)
            return str_format(
                arena, "site=$(%s -c 'import sysconfig; print(sysconfig.get_path(\"platlib\"))')",
                str_shell_quote(arena, python_program(&step->python)));
    return NULL;
}

const char *sh_command(Arena *arena, StrList words) {
    VEC_DETACH(arena, words);
    FOR_EACH (word, words)
        *word = str_shell_quote(arena, *word);
    return str_join(arena, words, " ");
}

static const char *installer_command(Arena *arena, const FixStep *step, bool in_build) {
    StrList words = {0};
    VEC_PUSH(arena, words, sh_command(arena, installer_arguments(arena, step, in_build)));
    if (installer_variable(arena, step))
        VEC_INSERT(arena, words, 0, installer_variable(arena, step));
    /* Images are published without apt's lists. */
    if (in_build && step->format == FORMAT_DEB && step->kind == FIX_INSTALL)
        VEC_INSERT(arena, words, 0, "apt-get update &&");
    return str_join(arena, words, " ");
}

static const char *command_of(Arena *arena, const FixStep *step, bool in_build) {
    if (step->kind == FIX_INSTALL || step->kind == FIX_REMOVE)
        return installer_command(arena, step, in_build);
    if (step->kind == FIX_UNSET)
        return str_format(arena, "unset %s", step->variable);
    if (step->variable)
        return str_format(arena, "export %s", sh_assignment(arena, step));
    return step->kind == FIX_RESTART ? "reboot" : step->command;
}

StrList sh_commands(Arena *arena, const FixStep *step, bool in_build) {
    if (step->kind == FIX_DRIVER || step->kind == FIX_EDIT)
        return step->lines;
    StrList commands = {0};
    const char *query = sh_site_query(arena, step), *command = command_of(arena, step, in_build);
    if (query)
        VEC_PUSH(arena, commands, query);
    bool sudo = step->needs_root && !step->no_sudo && !in_build;
    VEC_PUSH(arena, commands, sudo ? str_format(arena, "sudo %s", command) : command);
    return commands;
}

/* One `export` expands all its words first, so a value that refers to a variable starts anew. */
static bool shares_line(const FixStep *before, const FixStep *step) {
    return before && before->kind == FIX_SET && step->kind == FIX_SET &&
           !step->values.items->variable;
}

StrList write_sh(Arena *arena, FixSteps steps) {
    StrList lines = {0};
    const FixStep *before = NULL;
    FOR_EACH (step, steps) {
        StrList commands = sh_commands(arena, step, false);
        if (lines.count && shares_line(before, step))
            lines.items[lines.count - 1] = str_format(arena, "%s %s", lines.items[lines.count - 1],
                                                      sh_assignment(arena, step));
        else
            FOR_EACH (command, commands)
                VEC_PUSH(arena, lines, *command);
        before = step;
    }
    return lines;
}
