/* Gathers the two sides of a diff, each as `check` or `explain` would. */
#include "engine/diff.h"

#include "engine/check.h"
#include "os/input.h"

#include <string.h>

enum { HEAD_BYTES = 256 };

/* An input whose start has been looked at, which a pipe allows only once. */
typedef struct {
    Input input;
    char head[HEAD_BYTES + 1];
    size_t length, replayed;
} Peeked;

static int peek(Peeked *peeked) {
    int error = 0;
    for (size_t got = 1; got && !error && peeked->length < HEAD_BYTES; peeked->length += got)
        error = os_input_read(&peeked->input, peeked->head + peeked->length,
                              HEAD_BYTES - peeked->length, &got);
    return error;
}

static int read_peeked(void *source, void *data, size_t size, size_t *got) {
    Peeked *peeked = source;
    size_t left = peeked->length - peeked->replayed;
    if (!left && peeked->length == HEAD_BYTES)
        return os_input_read(&peeked->input, data, size, got);
    *got = left < size ? left : size;
    memcpy(data, peeked->head + peeked->replayed, *got);
    peeked->replayed += *got;
    return 0;
}

static const char *check_piped_snapshot(Arena *arena, const char *name, Peeked *peeked,
                                        const CheckRequest *request, Diagnosis *diagnosis) {
    Buffer text = {arena};
    char chunk[16 << 10];
    for (size_t got = 1; got && text.length <= LARGEST_SNAPSHOT;) {
        int error = read_peeked(peeked, chunk, sizeof chunk, &got);
        if (error)
            return str_format(arena, "%s cannot be read: %s", name, strerror(error));
        buffer_add_bytes(&text, chunk, got);
    }
    Snapshot snapshot;
    const char *problem = snapshot_read(arena, buffer_text(&text), text.length, &snapshot);
    if (problem)
        return str_format(arena, "%s %s", name, problem);
    Check check = {request};
    problem = machine_open(arena, knowledge_create(arena), &request->machine, &check.machine);
    return problem ? problem : check_recorded(&check, &snapshot, diagnosis);
}

static bool tells_something(const Facts *facts) {
    return facts->testimony.symptoms.count || facts->host.gpus.count ||
           version_known(facts->host.driver.version.value) || facts->target.frameworks.count ||
           facts->target.packages.count || facts->toolchain.toolkits.count;
}

/* `refusal` is why it is no target, or NULL where it has not been tried as one. */
static const char *read_text(Arena *arena, const char *name, Peeked *peeked,
                             const CheckRequest *request, const char *refusal,
                             Diagnosis *diagnosis) {
    if (snapshot_begins(peeked->head) && str_contains(peeked->head, "\"whycuda_snapshot\""))
        return refusal ? refusal : check_piped_snapshot(arena, name, peeked, request, diagnosis);
    ExplainRequest explain = {name, read_peeked, peeked, .check = *request};
    explain.check.target = NULL;
    const char *problem = engine_explain(arena, &explain, diagnosis);
    if (problem)
        return refusal ? refusal : problem;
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
    Peeked peeked = {0};
    int error = os_input_open(standard ? NULL : name, &peeked.input);
    name = standard ? "standard input" : name;
    if (error)
        return str_format(arena, "%s cannot be read: %s", name, strerror(error));
    error = peek(&peeked);
    const char *problem = error ? str_format(arena, "%s cannot be read: %s", name, strerror(error))
                                : read_text(arena, name, &peeked, &request, refusal, diagnosis);
    os_input_close(&peeked.input);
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
    if (str_equal(diff->names[0], "-") && str_equal(diff->names[1], "-"))
        return "only one side can come from standard input";
    for (int side = 0; side < 2; side++) {
        const char *problem = gather(arena, diff->names[side], request->check, &diff->sides[side]);
        if (problem)
            return problem;
    }
    diff->comparison = compare(arena, knowledge_create(arena), &diff->sides[0], &diff->sides[1]);
    add_gaps_of_sides(arena, diff);
    return NULL;
}
