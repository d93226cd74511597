#include "engine/plan.h"

#include "base/path.h"
#include "collect/packages/distributions.h"
#include "collect/python/python.h"
#include "engine/check.h"
#include "engine/failures.h"
#include "engine/requirements.h"
#include "engine/tables.h"
#include "engine/typed.h"

typedef struct {
    Arena *arena;
    Knowledge *knowledge;
    const PlanRequest *request;
    Version python;   /* that the request names */
    Facts facts;      /* of the first site */
    Target installed; /* the packages of its Python */
    Sites sites;
    Variables variables;
} Survey;

/* A plan is about GPUs, driver and platform. What else ails a machine is for `check` to say. */
static Host essentials(Arena *arena, const Host *actual) {
    Host host = {.described = actual->described,
                 .has_nvidia_gpu = flag_of(true, actual->has_nvidia_gpu.source),
                 .platform = actual->platform};
    FOR_EACH (gpu, actual->gpus)
        VEC_PUSH(arena, host.gpus,
                 (Gpu){gpu->name, gpu->capability, gpu->gpu_class, gpu->first_driver,
                       .source = gpu->source});
    host_assume_driver(&host, actual->driver.version.value, actual->driver.version.source);
    host.driver.open_modules = actual->driver.open_modules;
    host.platform.shm_bytes = 0;
    host.platform.wsl = host.platform.wsl ? 2 : 0;
    host.platform.job_has_gpus = flag_of(true, NULL);
    /* The system that runs whycuda says nothing of one that is only described. */
    if (host.described)
        host.platform.glibc = (VersionFact){0};
    return host;
}

static void apply_flags(const PlanRequest *request, Host *host) {
    Platform *platform = &host->platform;
    const char *present = platform->wsl                   ? "wsl"
                          : platform_is_windows(platform) ? "windows"
                                                          : "linux";
    if (request->os && !str_equal(request->os, present))
        *platform = (Platform){.os = str_equal(request->os, "windows") ? OS_WINDOWS : OS_LINUX,
                               .wsl = str_equal(request->os, "wsl") ? 2 : 0};
    /* These come only with NVIDIA's own Arm processors. */
    FOR_EACH (gpu, host->gpus) {
        platform->jetson |= gpu->gpu_class == CLASS_JETSON;
        platform->arm |= platform->jetson || str_contains(gpu->name, "GH200") ||
                         str_contains(gpu->name, "GB200") || str_contains(gpu->name, "GB300") ||
                         str_ends(gpu->name, "GB10");
    }
    if (request->cpu)
        platform->arm = str_equal(request->cpu, "aarch64");
}

static void find_python(const Machine *machine, Facts *facts) {
    Collector collector = machine->collector;
    Gaps ignored = {0};
    collector.unchecked = &ignored;
    const char *interpreter = python_active(&collector);
    Python *python = &facts->target.python;
    if (interpreter)
        python_describe(&collector, interpreter, python);
    bool activated = interpreter && !str_equal(python->kind, "system");
    const char *project = activated ? NULL : python_of_project(&collector);
    if (project) {
        *python = (Python){0};
        python_describe(&collector, project, python);
    }
    facts->target.packages = distributions_list(&collector, python);
}

static bool gpus_are_known(const Host *host) {
    FOR_EACH (gpu, host->gpus)
        if (!gpu->capability)
            return false;
    return host->gpus.count > 0;
}

/* For where no file names the GPUs, as under WSL. */
static void ask_driver(const PlanRequest *request, const Machine *machine, Host *host) {
    CheckRequest asked = {.machine = *machine->choice, .probe = request->probe};
    Check check = {&asked, *machine};
    Facts facts;
    check_collect(&check, machine->collector.variables, &facts);
    check_probe(&check, &facts);
    *host = facts.host;
}

static const char *survey_site(Survey *survey, const char *snapshot) {
    Arena *arena = survey->arena;
    MachineChoice choice = survey->request->machine;
    Machine machine;
    Facts facts = {0};
    choice.host = snapshot;
    choice.data = NULL; /* they are loaded already */
    const char *problem = machine_open(arena, survey->knowledge, &choice, &machine);
    if (problem)
        return problem;
    machine_collect(&machine, machine.collector.variables, &facts);
    if (!survey->request->matrix && !facts.host.described && !gpus_are_known(&facts.host))
        ask_driver(survey->request, &machine, &facts.host);
    if (machine.recorded && version_known(machine.recorded->facts.target.python.version.value))
        facts.target.python = machine.recorded->facts.target.python;
    else
        find_python(&machine, &facts);
    if (!survey->request->matrix && facts.host.has_nvidia_gpu.state != YES)
        problem = str_format(
            arena, "%s shows no NVIDIA GPU to plan for; describe one with --gpu and --driver",
            snapshot ? snapshot : "this machine");
    problem = failures_refusal(arena, machine.collector.tree, NULL, problem);
    if (problem)
        return problem;
    failures_state(arena, &survey->facts.unchecked);
    Site site = {
        survey->request->snapshots.count > 1 ? snapshot : NULL, essentials(arena, &facts.host),
        version_known(survey->python) ? survey->python
                                      : version_prefix(facts.target.python.version.value, 2)};
    apply_flags(survey->request, &site.host);
    if (!survey->sites.count) {
        survey->facts.host = site.host;
        survey->installed = facts.target;
        survey->variables = machine.collector.variables;
        survey->facts.target.python = facts.target.python;
    }
    VEC_PUSH(arena, survey->sites, site);
    return NULL;
}

static const char *survey_sites(Survey *survey) {
    const char *text = survey->request->python;
    const char *problem = text ? typed_python(survey->arena, text, &survey->python) : NULL;
    if (problem)
        return problem;
    FOR_EACH (snapshot, survey->request->snapshots)
        problem = problem ? problem : survey_site(survey, *snapshot);
    return survey->request->snapshots.count ? problem : survey_site(survey, NULL);
}

/* Commands name the active environment only where the plan is for it. */
static Python environment_of(const Survey *survey, const Python *of_project) {
    static const char *const installers[] = {"pip", "uv", "conda", "pixi"};
    const PlanRequest *request = survey->request;
    const Site *site = &survey->sites.items[0];
    Python python = survey->facts.target.python;
    Installer installer = python.installer;
    for (size_t i = 0; i < ARRAY_COUNT(installers); i++)
        if (str_equal(request->installer, installers[i]))
            installer = (Installer)i;
    bool is_other = site->host.described || request->snapshots.count ||
                    platform_is_windows(&site->host.platform) ||
                    !version_agrees(python.version.value, site->python) ||
                    (installer >= INSTALLER_CONDA && installer != python.installer);
    if (is_other)
        python = (Python){.version = {site->python, "--python-version"}};
    if (installer != python.installer)
        python.project = (Project){0};
    python.installer = installer;
    bool for_project = of_project->project.manager &&
                       of_project->project.manager != MANAGER_PYLOCK &&
                       (!request->installer || installer == of_project->installer);
    return for_project && !str_equal(python.project.file, of_project->project.file) ? *of_project
                                                                                    : python;
}

static const char *read_requirements(const PlanRequest *request, Requirements *requirements) {
    const char *problem = NULL;
    FOR_EACH (text, request->requirements)
        problem = problem ? problem : requirements_add(requirements, *text);
    FOR_EACH (path, request->files)
        problem = problem ? problem : requirements_read(requirements, *path);
    problem = problem ? problem : requirements_finish(requirements);
    bool lists_all = request->matrix && !request->requirements.count && !request->files.count;
    if (!problem && !requirements->requests.count && !lists_all)
        return "nothing to plan: name a package that uses the GPU, such as torch or vllm";
    return problem;
}

static void state_gaps(Survey *survey, const Requirements *requirements, Plans *plans) {
    Arena *arena = survey->arena;
    Gaps *gaps = &survey->facts.unchecked;
    FOR_EACH (site, survey->sites) {
        if (!gpus_are_known(&site->host))
            gaps_add(arena, gaps, "the GPU code", "a GPU is not known; --gpu names it");
        if (site->host.described && !version_known(site->host.driver.version.value))
            gaps_add(arena, gaps, "the driver's version", "none is known; add --driver");
        if (!version_known(site->python))
            gaps_add(arena, gaps, "the Python", "none is known; add --python-version");
    }
    FOR_EACH (remark, requirements->remarks)
        if (plans->plans.count)
            VEC_PUSH(arena, plans->plans.items[0].notes,
                     str_format(arena, "%s: %s", remark->what, remark->why));
        else
            gaps_put(arena, gaps, *remark);
    FOR_EACH (gap, requirements->others)
        gaps_put(arena, gaps, *gap);
}

const char *engine_plan(Arena *arena, const PlanRequest *request, PlanAnswer *answer) {
    Knowledge *knowledge = knowledge_create(arena);
    Survey survey = {arena, knowledge, request};
    const char *problem = tables_load(knowledge, request->machine.data);
    problem = problem ? problem : survey_sites(&survey);
    Requirements requirements = {arena, knowledge, survey.sites, survey.variables, request->python};
    problem = problem ? problem : read_requirements(request, &requirements);
    if (problem)
        return problem;
    *answer = (PlanAnswer){.sites = survey.sites,
                           .tables_date = knowledge_date(knowledge),
                           .replaced_tables = knowledge_replaced(knowledge)};
    if (request->matrix && requirements.passed.count)
        return str_format(arena, "the tables list no builds of %s",
                          *requirements.passed_names.items);
    if (request->matrix) {
        answer->matrix = matrix_make(knowledge, requirements.requests, &requirements.policy,
                                     host_has_windows_driver(&survey.facts.host));
        return answer->matrix.count ? NULL : "the tables know no GPU build that meets that";
    }
    PlanInput input = {arena,
                       knowledge,
                       requirements.requests,
                       survey.sites,
                       environment_of(&survey, &requirements.python),
                       .policy = requirements.policy,
                       .passed = requirements.passed,
                       .only_constrains = requirements.only_constrains};
    /* A project's next resolution would not know of a file of constraints. */
    input.only_constrains &= !input.python.project.manager;
    if (input.python.interpreter)
        input.installed = survey.installed;
    problem = plans_make(&input, &answer->plans);
    state_gaps(&survey, &requirements, &answer->plans);
    answer->diagnosis =
        (Diagnosis){answer->plans.plans.count ? VERDICT_OK : VERDICT_BROKEN, .facts = survey.facts};
    return problem;
}
