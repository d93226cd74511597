#include "rules/probe/proof.h"

#include "rules/probe/steps.h"

/* With fewer GPUs or in another order, it is still this driver and this library that start. */
static bool driver_starts(const Probe *probe) {
    const ProbeRetry *cure = probe_cure(probe);
    return probe_passed(probe, STEP_DEVICES, -1) || (cure && str_starts(cure->variable, "CUDA_"));
}

static bool every_gpu_computes(const Facts *facts) {
    bool all = facts->probe.gpus.count && facts->probe.gpus.count >= facts->host.gpus.count;
    for (size_t gpu = 0; gpu < facts->probe.gpus.count; gpu++)
        all &= probe_passed(&facts->probe, STEP_KERNEL, (int)gpu);
    return all;
}

static bool all_have_room(const Probe *probe) {
    bool all = probe->gpus.count > 0;
    FOR_EACH (gpu, probe->gpus)
        all &= gpu->free_known && !probed_gpu_is_full(gpu);
    return all;
}

/* A target that is not trusted has only the system's libcuda tried, which may not be its own. */
static bool tried_every_libcuda(const Facts *facts) {
    FOR_EACH (component, facts->target.components) {
        const Library *driver = component_library(component, "cuda-driver");
        bool tried = !driver || !driver->path || component->dispensable;
        FOR_EACH (step, facts->probe.steps)
            tried = tried || str_equal(step->library, driver->path);
        if (!tried)
            return false;
    }
    return true;
}

/* Whatever library or component is in question. */
static bool is_proven(const Facts *facts, Proof proof) {
    const Probe *probe = &facts->probe;
    bool starts = driver_starts(probe);
    bool starts_only_with_fewer = starts && !probe_passed(probe, STEP_INIT, -1);
    switch (proof) {
    case PROOF_GPU:
        return starts || probe->gpus.count;
    case PROOF_OWN_GPU: /* NVML also lists GPUs that a scheduler keeps from this job */
        return starts || (probe->gpus.count && !facts->host.platform.slurm);
    case PROOF_GPU_AND_LIBCUDA:
        return starts || (probe->gpus.count && facts->host.driver.has_library.state != NO);
    case PROOF_START:
        return starts;
    case PROOF_CONTEXT:
        return probe_passed(probe, STEP_CONTEXT, -1) || starts_only_with_fewer;
    case PROOF_KERNEL:
        return probe_passed(probe, STEP_KERNEL, -1);
    case PROOF_EVERY_KERNEL:
        return every_gpu_computes(facts);
    case PROOF_LIBCUDA:
        return !probe_fault(probe) && probe_passed(probe, STEP_KERNEL, -1) &&
               tried_every_libcuda(facts);
    case PROOF_FALSE_OUT_OF_MEMORY:
        return starts_only_with_fewer && all_have_room(probe);
    case PROOF_RUNTIME: /* a report's program may bring any runtime */
    case PROOF_NONE:
    case PROOF_UNSTATED:
        break;
    }
    return false;
}

/* A program can do what the probe did not, such as hide GPUs from itself or bring PTX that needs
 * another part of the driver. So a hypothesis may need more proof than a finding. */
bool probe_refutes(const Facts *facts, Cause cause) {
    const CauseDescriptor *descriptor = cause_descriptor(cause);
    return facts->probe.steps.count &&
           is_proven(facts,
                     descriptor->refuted_by ? descriptor->refuted_by : descriptor->disproved_by);
}

/* Each component may load a libcuda of its own. */
static bool library_started(const Facts *facts, const Finding *finding) {
    const Probe *probe = &facts->probe;
    bool systems = finding->culprit == CULPRIT_SYSTEM_LIBCUDA, started = false;
    FOR_EACH (step, probe->steps) {
        if (step->kind != STEP_INIT || !(systems || str_equal(step->library, finding->subject)))
            continue;
        if (step->outcome != OUTCOME_OK)
            return false;
        started = true;
    }
    return started;
}

/* The runtime itself decides whether a driver is new enough for it. */
static bool runtime_started(const Facts *facts, const char *subject) {
    const Component *component = target_component(&facts->target, subject);
    const Library *runtime = component ? component_library(component, "cudart") : NULL;
    if (!runtime || !version_agrees(runtime->cuda, component->cuda.value))
        return false;
    FOR_EACH (step, facts->probe.steps)
        if (step->kind == STEP_RUNTIME && step->outcome == OUTCOME_OK &&
            (str_equal(step->component, subject) || str_equal(step->library, runtime->path)))
            return true;
    return false;
}

static bool is_disproved(const Facts *facts, const Finding *finding) {
    if (finding->severity == SEVERITY_NOTE)
        return false;
    Proof proof = cause_descriptor(finding->cause)->disproved_by;
    if (proof == PROOF_LIBCUDA)
        return library_started(facts, finding);
    if (proof == PROOF_RUNTIME)
        return finding->severity == SEVERITY_ERROR && runtime_started(facts, finding->subject);
    /* A warning is about some of the GPUs, which others that work do not answer. */
    return (finding->severity == SEVERITY_ERROR || proof == PROOF_EVERY_KERNEL) &&
           is_proven(facts, proof);
}

void probe_overrule(Judge *judge) {
    const Facts *facts = judge->facts;
    Findings kept = {0};
    FOR_EACH (each, judge->findings) {
        Finding *finding = *each;
        if (is_disproved(facts, finding))
            continue;
        /* What the log recorded happened, but it does not stop the job now. */
        bool outlived = is_proven(facts, finding->culprit == CULPRIT_NVML
                                             ? PROOF_START
                                             : cause_descriptor(finding->cause)->outlived_by);
        if (outlived && finding->severity == SEVERITY_ERROR)
            finding->severity = SEVERITY_WARNING;
        VEC_PUSH(judge->arena, kept, finding);
    }
    judge->findings = kept;
}
