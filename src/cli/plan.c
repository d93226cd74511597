#include "cli/command.h"

static ExitStatus run_plan(const Invocation *invocation) {
    Arena *arena = invocation->arena;
    const Arguments *arguments = &invocation->arguments;
    PlanRequest request = {
        .requirements = arguments->operands,
        .files = arguments->values[OPTION_REQUIREMENT],
        .snapshots = arguments->values[OPTION_HOST],
        .machine = invocation_machine(invocation),
        .probe = probe_reaching(invocation_probe(invocation), PROBE_DRIVER),
        .python = arguments_value(arguments, OPTION_PYTHON_VERSION),
        .os = arguments_value(arguments, OPTION_OS),
        .cpu = arguments_value(arguments, OPTION_CPU),
        .installer = arguments_value(arguments, OPTION_INSTALLER),
        .matrix = arguments_have(arguments, OPTION_MATRIX),
    };
    PlanAnswer answer;
    const char *problem = engine_plan(arena, &request, &answer);
    if (problem)
        return invocation_fail(invocation, "%s", problem);
    return invocation_report(invocation, (Report){REPORT_PLAN, .plan = &answer});
}

static const Example examples[] = {
    {"whycuda plan torch torchvision", "Find the newest that run here, with the active Python."},
    {"whycuda plan 'torch==2.4.*' --gpu A100 --driver 470 --python-version 3.10",
     "Plan for another machine."},
    {"whycuda plan -r requirements.txt --installer uv", "Plan for the GPU packages of a project."},
    {"whycuda plan 'pyproject.toml[gpu]'", "The same for a project with that extra."},
    {"whycuda plan torch --host a.json --host b.json", "Find one build for several machines."},
    {"whycuda plan --matrix jax", "List the builds that exist."},
    {0},
};

const Command plan_command = {
    .name = "plan",
    .operands = "PACKAGE...",
    .most_operands = SIZE_MAX,
    .options = MACHINE_OPTIONS | FORMAT_OPTIONS | OPTION_BIT(REQUIREMENT) |
               OPTION_BIT(PYTHON_VERSION) | OPTION_BIT(OS) | OPTION_BIT(CPU) |
               OPTION_BIT(INSTALLER) | OPTION_BIT(MATRIX) | (PROBE_OPTIONS & ~OPTION_BIT(PROBE)),
    .formats = "text|json|html|all",
    .fails_when = "there is no plan",
    .summary = "What do I install for this GPU, driver and Python?",
    .description =
        "Prints the commands that install the newest builds that will run, and runs "
        "none of them. PACKAGE is a requirement as pip writes it. The tables cover the "
        "frameworks and what is built against them, such as vllm and flash-attn. Any other "
        "package is left to the installer, within the bounds that the GPU sets. "
        "A project's file or lock may stand in its place, and the plan then changes that. A plan "
        "that keeps the driver comes first. Where no plan "
        "exists, it says what collides.",
    .examples = examples,
    .run = run_plan,
};
