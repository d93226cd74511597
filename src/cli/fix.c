#include "cli/command.h"
#include "os/subprocess.h"
#include "repair/repair.h"

#include <string.h>

static ExitStatus run_fix(const Invocation *invocation) {
    const Arguments *arguments = &invocation->arguments;
    Dialogue dialogue = {invocation_page(invocation), arguments_have(arguments, OPTION_YES)};
    RepairRequest request = {
        .check = {.target = arguments->operands.count ? arguments->operands.items[0] : NULL,
                  .machine = invocation_machine(invocation),
                  .probe = invocation_probe(invocation)},
        .variables = invocation->variables,
        .dialogue = &dialogue,
        .dry_run = arguments_have(arguments, OPTION_DRY_RUN),
    };
    bool error_left = false;
    const char *problem = arguments_have(arguments, OPTION_UNDO)
                              ? repair_undo(invocation->arena, &request)
                              : repair_mend(invocation->arena, &request, &error_left);
    ExitStatus status = error_left ? EXIT_FOUND : EXIT_CLEAN;
    if (problem)
        status = invocation_fail(invocation, "%s", problem);
    else if (dialogue.error)
        status =
            invocation_fail(invocation, "cannot write the output: %s", strerror(dialogue.error));
    if (os_interruption())
        os_die_by(os_interruption());
    return status;
}

static const Example examples[] = {
    {"whycuda fix", "Mend the active Python, after showing the steps and asking."},
    {"whycuda fix .venv --dry-run", "Only show what it would do."},
    {"whycuda fix .venv --yes --gpu A100 --driver 535",
     "Mend an environment for GPUs that are elsewhere, without asking."},
    {"whycuda fix .venv --undo", "Put back what the last fix changed."},
    {0},
};

const Command fix_command = {
    .name = "fix",
    .operands = "[TARGET]",
    .most_operands = 1,
    .options = (MACHINE_OPTIONS & ~OPTION_BIT(ROOT)) | OPTION_BIT(YES) | OPTION_BIT(DRY_RUN) |
               OPTION_BIT(UNDO) | OPTION_BIT(NO_PROBE) | OPTION_BIT(TIMEOUT) | OPTION_BIT(VERBOSE),
    .fails_when = "an error is left",
    .summary = "Mend it, and prove that it is mended",
    .description =
        "Carries out the first fix of each fault in TARGET, a Python or conda environment (by "
        "default the active one), with that environment's own installer. It shows the steps and "
        "asks, downloads before it changes anything, checks again, and restores the environment "
        "if a step fails or the check is no better. Steps that need root, a driver or a variable "
        "are only printed. With no terminal and no --yes it changes nothing and exits 2.",
    .examples = examples,
    .run = run_fix,
};
