#include "rules/machine/machine.h"

const char *machine_gpu_title(Arena *arena, const Host *host, const Gpu *gpu) {
    if (host->gpus.count < 2 || !gpu->pci_address)
        return gpu_name(gpu);
    return str_format(arena, "%s at %s", gpu_name(gpu), gpu->pci_address);
}

const char *machine_gpu_subject(const Host *host) {
    return host->gpus.count ? gpu_name(&host->gpus.items[0]) : "the NVIDIA GPU";
}

void machine_cite_gpu(Judge *judge, Finding *finding) {
    const Host *host = &judge->facts->host;
    if (host->gpus.count > 1)
        finding_evidence(judge, finding, "GPUs", host->gpus.items[0].source, "%s and %zu more",
                         machine_gpu_subject(host), host->gpus.count - 1);
    else if (host->gpus.count)
        finding_evidence(judge, finding, "GPU", host->gpus.items[0].source, "%s",
                         machine_gpu_subject(host));
    else if (host->has_nvidia_gpu.state == YES)
        finding_evidence(judge, finding, "GPU", host->has_nvidia_gpu.source, "present");
}

void machine_cite_driver(Judge *judge, Finding *finding) {
    const VersionFact *version = &judge->facts->host.driver.version;
    if (version_known(version->value))
        finding_evidence(judge, finding, "driver", version->source, "%s", version->value.text);
}

void machine_cite_event(Judge *judge, Finding *finding, const KernelEvent *event) {
    if (event)
        VEC_PUSH(judge->arena, finding->evidence,
                 (Evidence){"log", event->text, event->source, .quoted = true});
}

bool machine_is_like(Arena *arena, const Platform *platform, const char *id) {
    return str_equal(platform->distribution, id) ||
           strlist_contains(str_words(arena, platform->distribution_like, " "), id);
}

const char *ubuntu_libcuda_package(Arena *arena, const Driver *driver) {
    int branch = driver->version.value.part[0];
    if (driver->package_suffix)
        return str_shell_quote(arena,
                               str_format(arena, "libnvidia-compute%s", driver->package_suffix));
    return branch ? str_format(arena, "libnvidia-compute-%d", branch) : NULL;
}

bool scheduler_withholds_gpus(const Host *host) {
    const Platform *platform = &host->platform;
    const Devices *devices = &host->driver.devices;
    if (!platform->slurm || platform->job_has_gpus.state == YES)
        return false;
    if (devices->gpu.state == NODE_BLOCKED && devices->control.state != NODE_BLOCKED)
        return true;
    /* Where devices are not confined, Slurm or the site's prolog hides them by the variable. */
    const char *value = variables_get(host->variables, "CUDA_VISIBLE_DEVICES");
    return platform->slurm == SLURM_JOB &&
           (str_equal(value, "NoDevFiles") ||
            (platform->job_has_gpus.state == NO && str_equal(value, "")));
}
