/* Gathers the two sides of a diff, each as `check` or `explain` would. */
#include "engine/diff.h"

#include "engine/check.h"
#include "engine/explain.h"
#include "os/input.h"

#include <string.h>

static bool tells_something(const Facts *facts) {
    return facts->reported.symptoms.count || facts->host.gpus.count ||
           version_known(facts->host.driver.version.value) || facts->target.components.count ||
           facts->target.packages.count || facts->toolchain.toolkits.count;
}

/* `refusal` is why it is no target, or NULL where it has not been tried as one. */
static const char *read_text(Arena *arena, const char *name, Input *input, CheckRequest request,
                             const char *refusal, Diagnosis *diagnosis) {
    request.target = NULL;
    Check check = {&request};
    const char *problem =
        machine_open(arena, knowledge_create(arena), &request.machine, &check.machine);
    if (problem)
        return problem;
    Intake intake;
    problem = intake_read(arena, os_input_read, input, &intake);
    if (intake.snapshot_problem)
        return str_format(arena, "%s %s", name, intake.snapshot_problem);
    if (problem)
        return refusal ? refusal : str_format(arena, "%s %s", name, problem);
    if (intake.snapshot)
        return refusal ? refusal : check_recorded(&check, intake.snapshot, diagnosis);
    problem = explain_intake(arena, &(ExplainRequest){name, .check = request}, &intake, diagnosis);
    if (problem)
        return problem;
    if (tells_something(&diagnosis->facts))
        return NULL;
    return refusal ? str_format(arena, "%s; as a report, it tells nothing about CUDA", refusal)
                   : str_format(arena, "%s tells nothing about CUDA", name);
}

/* Whatever `check` takes is a target. Only what it refuses is tried as a report. */
static const char *gather(Arena *arena, const char *name, CheckRequest request,
                          Diagnosis *diagnosis) {
    FileInfo info = {.type = FILE_OTHER};
    bool standard = str_equal(name, "-"), exists = standard || os_stat(name, true, &info) == 0;
    const char *refusal = NULL;
    request.target = name;
    request.thorough = true; /* a sample of the code would differ by where the walk stopped */
    if (!exists || info.type != FILE_OTHER) {
        refusal = engine_check(arena, &request, diagnosis);
        if (!refusal || info.type != FILE_REGULAR || os_failure())
            return refusal;
    }
    Input input;
    int error = os_input_open(standard ? NULL : name, &input);
    name = standard ? "standard input" : name;
    if (error)
        return str_format(arena, "%s cannot be read: %s", name, strerror(error));
    const char *problem = read_text(arena, name, &input, request, refusal, diagnosis);
    os_input_close(&input);
    return problem;
}

static bool has_gap(Gaps gaps, const Gap *gap) {
    FOR_EACH (other, gaps)
        if (str_equal(other->what, gap->what) && str_equal(other->why, gap->why))
            return true;
    return false;
}

static void add_gaps_of_sides(Arena *arena, Diff *diff) {
    for (int side = 0; side < 2; side++)
        FOR_EACH (gap, diff->sides[side].facts.unchecked)
            gaps_put(arena, &diff->comparison.unchecked,
                     (Gap){has_gap(diff->sides[!side].facts.unchecked, gap)
                               ? gap->what
                               : str_format(arena, "in %c, %s", 'A' + side, gap->what),
                           gap->why, gap->decisive});
}

const char *engine_diff(Arena *arena, const DiffRequest *request, Diff *diff) {
    *diff = (Diff){{request->names[0], request->names[1]}};
    int standard = str_equal(diff->names[0], "-") + str_equal(diff->names[1], "-");
    if (standard > 1)
        return "only one side can come from standard input";
    if (standard && str_equal(request->check.machine.host, "-"))
        return "a side and --host cannot both come from standard input";
    for (int side = 0; side < 2; side++) {
        const char *problem = gather(arena, diff->names[side], request->check, &diff->sides[side]);
        if (problem)
            return problem;
    }
    diff->comparison = compare(arena, knowledge_create(arena), &diff->sides[0], &diff->sides[1]);
    add_gaps_of_sides(arena, diff);
    return NULL;
}
