/* Requirements files, through to the plan. The file `more` may be included. */
#include "engine/requirements.h"
#include "harness.h"

static void plan(Arena *arena, Sample sample) {
    static const char *const installers[] = {"pip", "uv", "conda", "pixi"};
    static const char *const systems[] = {"linux", "linux", "linux", "windows", "wsl"};
    PlanRequest request = {.files = str_words(arena, "input", " "),
                           .machine = sample_machine(arena, sample),
                           .python = "3.11",
                           .os = systems[sample_choice(sample, ARRAY_COUNT(systems))],
                           .installer = installers[sample_choice(sample, ARRAY_COUNT(installers))],
                           .matrix = sample_choice(sample, 11) == 0};
    PlanAnswer answer;
    if (accepted(engine_plan(arena, &request, &answer)))
        expect_reports(arena, (Report){REPORT_PLAN, .plan = &answer});
}

void fuzz_requirements(Arena *arena, Sample sample) {
    SampleFiles files = sample_files(arena, sample);
    sample_save("input", files.items[0].content);
    sample_save("more", files.count > 1 ? files.items[1].content : (Sample){""});
    Site site = {.python = version_parse("3.11")};
    Requirements requirements = {
        arena, knowledge_create(arena), {&site, 1, 1}, str_words(arena, "CUDA=cu118 EMPTY=", " ")};
    if (accepted(requirements_read(&requirements, "input")) &&
        accepted(requirements_finish(&requirements)) && sample_goes_on(sample, 13))
        plan(arena, sample);
}
