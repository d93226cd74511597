/* What to ask the reporter for. */
#include "rules/rules.h"

#include <string.h>

static const char *version_command(Arena *arena, Knowledge *knowledge, const Component *component) {
    const char *report = component_traits(knowledge, component)->value[TRAIT_REPORT];
    if (!report)
        return "python -m pip list";
    if (!str_ends(report, "()"))
        return str_format(arena, "python -m %s", str_shell_quote(arena, report));
    const char *code =
        str_format(arena, "import %.*s; %s", (int)strcspn(report, "."), report, report);
    return str_format(arena, "python -c %s", str_shell_quote(arena, code));
}

static const char *hardware_command(const Facts *facts) {
    const Platform *platform = &facts->host.platform;
    if (!reported_smi_failed(&facts->reported))
        return "nvidia-smi";
    if (platform->wsl)
        return "nvidia-smi.exe";
    return platform->os == OS_WINDOWS
               ? "powershell \"Get-CimInstance Win32_VideoController | fl Name,DriverVersion\""
               : "lspci -nn | grep -i nvidia; cat /proc/driver/nvidia/version";
}

/* Whether another GPU or driver could change the answer. */
static bool involves_gpu(const Finding *first) {
    return !first || first->confidence == POSSIBLE || !cause_descriptor(first->cause)->any_gpu;
}

Questions rules_questions(Arena *arena, Knowledge *knowledge, const Facts *facts, Findings ranked) {
    Questions questions = {0};
    const Finding *first =
        ranked.count && ranked.items[0]->severity != SEVERITY_NOTE ? ranked.items[0] : NULL;
    const Host *host = &facts->host;
    const CauseDescriptor *cause = first ? cause_descriptor(first->cause) : NULL;
    if (first && (first->confidence == CERTAIN || cause->final || cause->stage == STAGE_PROGRAM))
        return questions;
    if (!first)
        VEC_PUSH(arena, questions, (Question){"the whole error message, if something fails"});
    if (involves_gpu(first) && (!host->gpus.count || !version_known(host->driver.version.value)))
        VEC_PUSH(arena, questions,
                 (Question){host->gpus.count ? "the driver's version" : "the GPU and the driver",
                            hardware_command(facts)});
    const Component *component = target_main_component(&facts->target);
    if (component && component->is_package && component->has_cuda.state != NO &&
        (!version_known(component->version.value) || !version_known(component->cuda.value)))
        VEC_PUSH(arena, questions,
                 (Question){str_format(arena, "which build of %s is installed", component->name),
                            version_command(arena, knowledge, component)});
    if (first && cause->stage == STAGE_COMPILING && !facts->toolchain.toolkits.count)
        VEC_PUSH(
            arena, questions,
            (Question){"the toolkit and the compiler in use", "nvcc --version; gcc --version"});
    return questions;
}
