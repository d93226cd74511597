#include "rules/steps.h"

FixSteps steps_of(Arena *arena, const FixStep *steps, size_t count) {
    FixSteps list = {0};
    for (size_t i = 0; i < count; i++)
        if (steps[i].kind != FIX_RUN || steps[i].command)
            VEC_PUSH(arena, list, steps[i]);
    return list;
}

void steps_extend(Arena *arena, FixSteps *steps, FixSteps more) {
    FOR_EACH (step, more)
        VEC_PUSH(arena, *steps, *step);
}

FixStep step_run(const char *command) {
    return (FixStep){FIX_RUN, .command = command};
}

FixStep step_portable(const char *command) {
    return (FixStep){FIX_RUN, .command = command, .portable = true};
}

FixStep step_root(const char *command) {
    return (FixStep){FIX_RUN, .needs_root = true, .command = command};
}

FixStep step_with_sudo(const char *command) {
    return (FixStep){FIX_RUN, .needs_root = true, .no_sudo = true, .command = command};
}

FixStep step_restart(void) {
    return (FixStep){FIX_RESTART, .needs_root = true, .needs_restart = true};
}

FixStep step_change(Arena *arena, FixStepKind kind, const char *variable, FixValue value) {
    FixStep step = {kind, .variable = variable};
    VEC_PUSH(arena, step.values, value);
    return step;
}

FixStep step_set(Arena *arena, const char *variable, const char *value) {
    return value ? step_change(arena, FIX_SET, variable, (FixValue){value})
                 : (FixStep){FIX_UNSET, .variable = variable};
}

FixStep step_edit(Arena *arena, const char *text) {
    return (FixStep){FIX_EDIT, .lines = str_words(arena, text, "\n")};
}

FixStep step_system_install(Arena *arena, PackageFormat format, const char *packages) {
    return (FixStep){FIX_INSTALL, .needs_root = true, .format = format,
                     .packages = str_words(arena, packages, " ")};
}

FixStep step_conda_install(Arena *arena, const char *prefix, const char *channel,
                           const char *packages) {
    return (FixStep){FIX_INSTALL, .format = FORMAT_CONDA,
                     .packages = str_words(arena, packages, " "),
                     .how = {.channels = str_words(arena, channel, " "), .channels_first = true},
                     .python = {.prefix = prefix, .installer = INSTALLER_CONDA}};
}
