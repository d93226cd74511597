/* The files and locks of projects, with those beside them. */
#include "engine/diagnose.h"
#include "harness.h"
#include "knowledge/gpus.h"
#include "project/project.h"

#include <string.h>

static void judge(Arena *arena, Sample sample, Knowledge *knowledge, Diagnosis *diagnosis) {
    Host *host = &diagnosis->facts.host;
    MachineChoice machine = sample_machine(arena, sample);
    GpuModel model;
    EXPECT(gpu_model_by_name(knowledge, machine.gpus.items[0], &model));
    *host = (Host){.described = true, .has_nvidia_gpu = flag_of(true, "--gpu")};
    VEC_PUSH(arena, host->gpus,
             (Gpu){model.name, model.capability, model.gpu_class, .source = "--gpu"});
    host_assume_driver(host, version_parse(machine.driver), "--driver");
    diagnose((Planner){arena, knowledge}, false, true, diagnosis);
    expect_reports(arena, (Report){REPORT_CHECK, {diagnosis}});
}

void fuzz_project(Arena *arena, Sample sample) {
    static const char mark_of_yaml[] = "dependencies:";
    bool yaml = memmem(sample.data, sample.size, mark_of_yaml, strlen(mark_of_yaml));
    SampleFiles files = sample_files(arena, sample);
    files.items[0].path = yaml ? "environment.yml" : "pyproject.toml";
    Diagnosis diagnosis = {0};
    Facts *facts = &diagnosis.facts;
    RecipeSource source = {arena, knowledge_create(arena), tree_of_files(arena, files, false),
                           &facts->unchecked};
    ProjectQuestion question;
    EXPECT(project_is_named(&source, files.items[0].path, &question));
    if (!sample_choice(sample, 5))
        VEC_PUSH(arena, question.chosen, "gpu");
    if (!accepted(project_collect(&source, question, &facts->host, &facts->target)) ||
        !sample_goes_on(sample, 7))
        return;
    ProjectRequirements requirements;
    accepted(project_requirements(&source, question, &facts->host.platform, (Version){0},
                                  &requirements));
    project_describe(&source, &(Python){.prefix = "/.venv"});
    judge(arena, sample, source.knowledge, &diagnosis);
}
