/* A status that a step returned is a symptom like one in a report, and is weighed in the same way.
 * The findings of the files keep their severity: they only gain the evidence. */
#include "rules/probe/probe.h"

static const char *status_family(const char *call) {
    static const char *const families[] = {"cublas", "cudnn", "nvml"};
    for (size_t i = 0; i < ARRAY_COUNT(families); i++)
        if (str_starts(call, families[i]))
            return families[i];
    return "cuda";
}

const Row *probe_status_row(Judge *judge, const ProbeStep *step) {
    Table codes = knowledge_table(judge->knowledge, "error_codes.tsv");
    const char *family = status_family(step->call);
    const char *number = str_format(judge->arena, "%d", step->status);
    /* The driver's statuses were never renumbered, so only a row's first number is theirs. */
    bool by_driver = str_equal(family, "cuda") && !str_starts(step->call, "cuda");
    const Row *numbered = NULL;
    FOR_EACH (row, codes) {
        if (!step->status || !str_equal(row_text(row, "library"), family))
            continue;
        if (strlist_contains(str_words(judge->arena, row_text(row, "names"), " "), step->message))
            return row;
        StrList numbers = str_words(judge->arena, row_text(row, "numbers"), " ");
        numbers.count = by_driver && numbers.count ? 1 : numbers.count;
        if (!numbered && strlist_contains(numbers, number))
            numbered = row;
    }
    return numbered;
}

static const char *symptom_of(Judge *judge, const ProbeStep *step) {
    if (step->outcome == OUTCOME_WRONG)
        return step->kind == STEP_CUBLAS ? "cublas-execution-failed" : "cudnn-execution-failed";
    if (step->outcome == OUTCOME_CRASHED)
        return str_contains(step->output, "ot load") || str_contains(step->output, "nable to load")
                   ? "cudnn-part-missing"
                   : NULL;
    const char *symptom = row_text(probe_status_row(judge, step), "symptom");
    return str_equal(symptom, "cuda-oom") && step->kind <= STEP_CONTEXT ? "oom-at-init" : symptom;
}

static Reported reported_of(Judge *judge, const ProbeStep *step, const char *symptom) {
    const Probe *probe = &judge->facts->probe;
    Reported reported = {0};
    VEC_PUSH(judge->arena, reported.symptoms,
             (Symptom){symptom, probe_step_text(judge, step), "the probe"});
    if (probe_passed(probe, STEP_NVML, -1) && probe->gpus.count)
        reported.smi_works = flag_of(true, "NVML");
    const ProbedGpu *gpu =
        probe->gpus.count ? &probe->gpus.items[step->gpu < 0 ? 0 : step->gpu] : NULL;
    if (gpu && gpu->free_known)
        reported.memory_full = flag_of(probed_gpu_is_full(gpu), "the driver");
    return reported;
}

/* The probe's own calls are right, and until the target's files are used, no fault of those counts.
 */
static bool could_explain(Cause cause, const ProbeStep *step) {
    if (cause == CAUSE_PROGRAM_ERROR || cause == CAUSE_FORK_AFTER_INIT ||
        cause == CAUSE_CPU_ONLY_BUILD || cause == CAUSE_WSL_MULTI_GPU_INIT)
        return false;
    return step->kind >= STEP_FATBIN || cause <= CAUSE_GPU_BUSY ||
           cause == CAUSE_GPU_MEMORY_EXHAUSTED;
}

static bool cuda_is_known(const Facts *facts, const ProbeStep *step) {
    FOR_EACH (component, facts->target.components)
        FOR_EACH (library, component->libraries)
            if (str_equal(library->path, step->library))
                return version_known(library->cuda);
    return false;
}

/* On a live machine the files settle these, so a guess would only contradict them. */
static bool files_rule_out(Arena *arena, const Facts *facts, Cause cause, const ProbeStep *step) {
    const Host *host = &facts->host;
    switch (cause) {
    case CAUSE_DRIVER_MISSING:
    case CAUSE_DRIVER_NOT_LOADED:
        return host->driver.running.state == YES;
    case CAUSE_DRIVER_VERSION_MISMATCH:
        return str_equal(step->library, host->driver.library_path) &&
               version_agrees(host->driver.library_version.value, host->driver.version.value);
    case CAUSE_DRIVER_COMPAT_MISUSED:
        return !library_is_in_compat_folder(arena, step->library);
    case CAUSE_LIBRARY_SHADOWED:
        return !variables_get(host->variables, "LD_LIBRARY_PATH") || facts->probe.retries.count;
    case CAUSE_LIBRARY_CUDA_MISMATCH:
    case CAUSE_DRIVER_TOO_OLD:
        return step->kind >= STEP_CUBLAS && version_known(host->driver.cuda.value) &&
               cuda_is_known(facts, step);
    case CAUSE_GPU_HIDDEN:
        return !variables_get(host->variables, "CUDA_VISIBLE_DEVICES");
    case CAUSE_GPU_MEMORY_EXHAUSTED:
        return facts->reported.memory_full.state == NO;
    default:
        return false;
    }
}

/* Copies, since weighing changes what it is given. */
static Findings candidates(Judge *judge, const ProbeStep *step) {
    Findings copies = {0};
    FOR_EACH (finding, judge->findings) {
        if ((*finding)->severity == SEVERITY_NOTE || (*finding)->inferred ||
            !could_explain((*finding)->cause, step))
            continue;
        Finding *copy = arena_copy(judge->arena, *finding, sizeof **finding);
        VEC_DETACH(judge->arena, copy->evidence);
        VEC_DETACH(judge->arena, copy->remedies);
        VEC_PUSH(judge->arena, copies, copy);
    }
    return copies;
}

static Finding *original_of(Judge *judge, const Finding *copy) {
    FOR_EACH (finding, judge->findings)
        if ((*finding)->summary == copy->summary)
            return *finding;
    return NULL;
}

/* Causes that only the status points to: the best with the step's severity, then its rivals. The
 * target's files have been read, so a mere guess about them is not given as the answer. */
static Finding *adopt(Judge *judge, const Facts *facts, const ProbeStep *step, Findings weighed,
                      Severity severity) {
    enum { MOST = 3 };
    Finding *best = NULL;
    size_t adopted = 0;
    FOR_EACH (each, weighed) {
        Finding *finding = *each;
        if (!finding->inferred || !could_explain(finding->cause, step) ||
            files_rule_out(judge->arena, facts, finding->cause, step) || ++adopted > MOST)
            continue;
        bool answers = !best && (step->kind < STEP_FATBIN || finding->confidence != POSSIBLE);
        finding->severity = answers ? severity : SEVERITY_WARNING;
        finding->confidence = answers ? finding->confidence : POSSIBLE;
        if (step->output)
            finding_evidence(judge, finding, "printed", NULL, "%s", step->output);
        finding->evidence.items[0].label = "probe";
        finding->evidence.items[0].source = step->library;
        finding->score = 0;
        VEC_PUSH(judge->arena, judge->findings, finding);
        best = answers ? finding : best;
    }
    return best;
}

Finding *judge_probed_symptom(Judge *judge, const ProbeStep *step, Severity severity) {
    const char *symptom = symptom_of(judge, step);
    if (!symptom)
        return NULL;
    Facts facts = *judge->facts;
    facts.reported = reported_of(judge, step, symptom);
    Findings weighed =
        rules_weigh_symptoms(judge->arena, judge->knowledge, &facts, candidates(judge, step));
    FOR_EACH (copy, weighed) {
        /* A score of 1 marks an error that stands, yet does not explain the symptom. */
        Finding *shown =
            !(*copy)->inferred && (*copy)->score > 1 ? original_of(judge, *copy) : NULL;
        if (shown) {
            probe_cite(judge, shown, step);
            shown->severity = severity < shown->severity ? severity : shown->severity;
            return shown;
        }
    }
    /* What a retry showed is more than a guess. */
    return probe_cure(&facts.probe) && step == probe_fault(&facts.probe)
               ? NULL
               : adopt(judge, &facts, step, weighed, severity);
}
