#include "plan/writer_image.h"

#include "plan/writer_sh.h"

/* An image's variables cannot hold a command's output, so folders that Python has to be asked for
 * go to the loader's configuration. NULL for any other step. */
static const char *register_folders(Arena *arena, const FixStep *step) {
    const char *query = sh_site_query(arena, step);
    return query ? str_format(arena,
                              "%s && printf '%%s\\n' %s >> /etc/ld.so.conf.d/nvidia-wheels.conf && "
                              "ldconfig",
                              query, str_join(arena, sh_values(arena, step), " "))
                 : NULL;
}

static bool sets_variable(Arena *arena, const FixStep *step) {
    return step->variable && !register_folders(arena, step);
}

static StrList build_commands(Arena *arena, const FixStep *step) {
    const char *registration = register_folders(arena, step);
    return registration ? str_words(arena, registration, "") : sh_commands(arena, step, true);
}

StrList write_dockerfile(Arena *arena, FixSteps steps) {
    StrList lines = {0};
    FOR_EACH (step, steps) {
        if (step->kind == FIX_UNSET) {
            VEC_PUSH(arena, lines, str_format(arena, "ENV %s=\"\"", step->variable));
        } else if (sets_variable(arena, step)) {
            VEC_PUSH(arena, lines, str_format(arena, "ENV %s", sh_assignment(arena, step)));
        } else {
            StrList commands = build_commands(arena, step);
            FOR_EACH (command, commands)
                VEC_PUSH(arena, lines,
                         step->kind == FIX_EDIT ? *command : str_format(arena, "RUN %s", *command));
        }
    }
    return lines;
}

StrList write_apptainer(Arena *arena, FixSteps steps) {
    StrList lines = {0};
    const char *section = NULL;
    FOR_EACH (step, steps) {
        const char *own = sets_variable(arena, step) ? "%environment" : "%post";
        if (!str_equal(own, section))
            VEC_PUSH(arena, lines, own);
        section = own;
        StrList commands = build_commands(arena, step);
        FOR_EACH (command, commands)
            VEC_PUSH(arena, lines, str_format(arena, "    %s", *command));
    }
    return lines;
}
