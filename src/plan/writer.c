#include "plan/writer.h"

#include "plan/platform.h"
#include "plan/writer_cmd.h"
#include "plan/writer_image.h"
#include "plan/writer_project.h"
#include "plan/writer_sh.h"

StrList steps_write(Arena *arena, FixSteps steps, Dialect dialect) {
    static StrList (*const writers[])(Arena *, FixSteps) = {[DIALECT_SH] = write_sh,
                                                            [DIALECT_CMD] = write_cmd,
                                                            [DIALECT_DOCKERFILE] = write_dockerfile,
                                                            [DIALECT_APPTAINER] = write_apptainer};
    if (dialect == DIALECT_SH || dialect == DIALECT_CMD)
        steps = steps_for_project(arena, steps, dialect == DIALECT_SH ? sh_command : cmd_command);
    return writers[dialect](arena, steps);
}

void fix_write(Arena *arena, Fix *fix, Dialect dialect) {
    fix->commands = steps_write(arena, fix->steps, dialect);
    FOR_EACH (step, fix->steps)
        fix->traits |=
            (step->needs_root ? NEEDS_ROOT : 0U) | (step->needs_restart ? NEEDS_RESTART : 0U);
    /* A build runs as root by itself. */
    if (dialect == DIALECT_DOCKERFILE || dialect == DIALECT_APPTAINER)
        fix->traits &= ~(unsigned)NEEDS_ROOT;
}

Dialect host_dialect(const Host *host) {
    return platform_is_windows(&host->platform) ? DIALECT_CMD : DIALECT_SH;
}
