/* A step that passed outranks what files, tables and symptoms implied. */
#include "rules/probe/probe.h"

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

static bool disproves(const Facts *facts, Cause cause) {
    const Probe *probe = &facts->probe;
    bool starts = driver_starts(probe);
    switch (cause) {
    case CAUSE_NO_NVIDIA_GPU: /* NVML also lists GPUs that a scheduler keeps from this job */
        return starts || (probe->gpus.count && !facts->host.platform.slurm);
    case CAUSE_DRIVER_MISSING:
    case CAUSE_DRIVER_NOT_LOADED:
    case CAUSE_CONTAINER_LOST_GPU:
        return starts || probe->gpus.count;
    case CAUSE_CONTAINER_NO_GPU_ACCESS:
    case CAUSE_WSL_NO_GPU_SUPPORT:
        return starts || (probe->gpus.count && facts->host.driver.has_library.state != NO);
    case CAUSE_GPU_HIDDEN:
    case CAUSE_FABRIC_MANAGER_DOWN:
    case CAUSE_WSL_LINUX_DRIVER_INSTALLED:
    case CAUSE_DRIVER_INCOMPLETE:
        return starts;
    case CAUSE_DEVICE_PERMISSION:
    case CAUSE_DRIVER_UVM_BROKEN:
        return probe_passed(probe, STEP_CONTEXT, -1) ||
               (starts && !probe_passed(probe, STEP_INIT, -1));
    case CAUSE_DRIVER_UNFIT_FOR_GPU:
        return every_gpu_computes(facts);
    default:
        return false;
    }
}

static bool is_about_libcuda(Cause cause) {
    return cause == CAUSE_DRIVER_STUB_LOADED || cause == CAUSE_DRIVER_COMPAT_MISUSED ||
           cause == CAUSE_DRIVER_VERSION_MISMATCH;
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
        bool tried = !driver || !driver->path;
        FOR_EACH (step, facts->probe.steps)
            tried = tried || str_equal(step->library, driver->path);
        if (!tried)
            return false;
    }
    return true;
}

bool probe_refutes(const Facts *facts, Cause cause) {
    const Probe *probe = &facts->probe;
    if (!probe->steps.count)
        return false;
    /* An "out of memory" from cuInit that goes away with other GPUs is not about memory. */
    if (cause == CAUSE_GPU_MEMORY_EXHAUSTED)
        return driver_starts(probe) && !probe_passed(probe, STEP_INIT, -1) && all_have_room(probe);
    /* A program can hide GPUs from itself, and its PTX can need a part that the probe did not. */
    if (cause == CAUSE_GPU_HIDDEN || cause == CAUSE_DRIVER_INCOMPLETE)
        return cause == CAUSE_DRIVER_INCOMPLETE && probe_passed(probe, STEP_KERNEL, -1);
    return disproves(facts, cause) ||
           (is_about_libcuda(cause) && !probe_fault(probe) &&
            probe_passed(probe, STEP_KERNEL, -1) && tried_every_libcuda(facts));
}

/* Each component may load a libcuda of its own. */
static bool library_started(const Facts *facts, const char *subject) {
    const Probe *probe = &facts->probe;
    bool systems = str_equal(subject, "libcuda"), started = false;
    FOR_EACH (step, probe->steps) {
        if (step->kind != STEP_INIT || !(systems || str_equal(step->library, subject)))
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
            str_equal(step->component, subject))
            return true;
    return false;
}

static bool is_disproved(const Facts *facts, const Finding *finding) {
    if (finding->severity == SEVERITY_NOTE)
        return false;
    if (is_about_libcuda(finding->cause))
        return library_started(facts, finding->subject);
    if (finding->cause == CAUSE_DRIVER_TOO_OLD)
        return finding->severity == SEVERITY_ERROR && runtime_started(facts, finding->subject);
    /* A warning is about some of the GPUs, which others that work do not answer. */
    return (finding->severity == SEVERITY_ERROR || finding->cause == CAUSE_DRIVER_UNFIT_FOR_GPU) &&
           disproves(facts, finding->cause);
}

void probe_overrule(Judge *judge) {
    const Facts *facts = judge->facts;
    Findings kept = {0};
    FOR_EACH (each, judge->findings) {
        Finding *finding = *each;
        if (is_disproved(facts, finding))
            continue;
        /* What the log recorded happened, but it does not stop the job now. */
        bool outlived =
            (finding->cause == CAUSE_GPU_FAULT && every_gpu_computes(facts)) ||
            (str_equal(finding->subject, "libnvidia-ml") && driver_starts(&facts->probe));
        if (outlived && finding->severity == SEVERITY_ERROR)
            finding->severity = SEVERITY_WARNING;
        VEC_PUSH(judge->arena, kept, finding);
    }
    judge->findings = kept;
}
