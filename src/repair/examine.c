#include "repair/examine.h"

#include "engine/snapshot_input.h"

const char no_one_to_ask[] =
    "nothing was changed, since there is no terminal to ask on; add --yes to go ahead";

const char *examine(Arena *arena, const RepairRequest *request, Diagnosis *diagnosis,
                    Environment *environment) {
    const char *target = request->check.target;
    if (is_piped(target) || is_snapshot_file(target))
        return "fix changes an environment on this machine's disk, and never acts on a snapshot or "
               "a pipe; --host SNAPSHOT takes the GPUs and the driver from one";
    /* It could be read only once, and is where the answer comes from. */
    if (is_piped(request->check.machine.host))
        return "fix checks several times, so --host must name a file";
    const char *problem = engine_check(arena, &request->check, diagnosis);
    if (problem)
        return problem;
    if (diagnosis->facts.target.image.kind || diagnosis->facts.target.recipe.kind)
        return str_format(arena,
                          "%s is not an installed environment, so there is nothing to change; "
                          "`whycuda check` gives the lines for it",
                          target);
    *environment =
        environment_of(arena, request->dialogue, request->variables, &diagnosis->facts.target);
    return NULL;
}
