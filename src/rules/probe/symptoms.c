#include "rules/probe/symptoms.h"

#include "rules/probe/steps.h"
#include "rules/rules.h"
#include "rules/symptoms/symptoms.h"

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
    const CauseDescriptor *descriptor = cause_descriptor(cause);
    return !descriptor->beyond_probe &&
           (step->kind >= STEP_FATBIN || descriptor->stage == STAGE_DRIVER);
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
    switch (cause_descriptor(cause)->excluded_by) {
    case ALIBI_RUNNING:
        return host->driver.running.state == YES;
    case ALIBI_SAME_VERSION:
        return str_equal(step->library, host->driver.library_path) &&
               version_agrees(host->driver.library_version.value, host->driver.version.value);
    case ALIBI_NO_COMPAT:
        return !library_is_in_compat_folder(arena, step->library);
    case ALIBI_NO_PATH:
        return !variables_get(host->variables, "LD_LIBRARY_PATH") || facts->probe.retries.count;
    case ALIBI_KNOWN_CUDA:
        return step->kind >= STEP_CUBLAS && version_known(host->driver.cuda.value) &&
               cuda_is_known(facts, step);
    case ALIBI_NO_SELECTION:
        return !variables_get(host->variables, "CUDA_VISIBLE_DEVICES");
    case ALIBI_FREE_MEMORY:
        return facts->reported.memory_full.state == NO;
    case ALIBI_NONE:
        break;
    }
    return false;
}

/* Copies, since weighing changes what it is given. `originals` gets theirs, in the same order. */
static Findings candidates(Judge *judge, const ProbeStep *step, Findings *originals) {
    Findings copies = {0};
    FOR_EACH (finding, judge->findings) {
        if ((*finding)->severity == SEVERITY_NOTE || (*finding)->inferred ||
            !could_explain((*finding)->cause, step))
            continue;
        Finding *copy = arena_copy(judge->arena, *finding, sizeof **finding);
        VEC_DETACH(judge->arena, copy->evidence);
        VEC_DETACH(judge->arena, copy->remedies);
        VEC_PUSH(judge->arena, copies, copy);
        VEC_PUSH(judge->arena, *originals, *finding);
    }
    return copies;
}

static Finding *original_of(const Finding *copy, Findings copies, Findings originals) {
    for (size_t i = 0; i < copies.count; i++)
        if (copies.items[i] == copy)
            return originals.items[i];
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
    Findings originals = {0}, copies = candidates(judge, step, &originals);
    Findings weighed = rules_weigh_symptoms(judge->arena, judge->knowledge, &facts, copies);
    FOR_EACH (copy, weighed) {
        Finding *shown =
            finding_explains_symptom(*copy) ? original_of(*copy, copies, originals) : NULL;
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
