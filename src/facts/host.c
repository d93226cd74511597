#include "facts/host.h"

#include <stdlib.h>
#include <string.h>

void host_assume_driver(Host *host, Version version, const char *source) {
    Flag yes = flag_of(true, source);
    Driver before = host->driver;
    host->driver = (Driver){.installed = yes,
                            .running = yes,
                            .running_was_told = true,
                            .version = {version, source},
                            .has_library = yes,
                            .library_version = {version, source},
                            .uvm_loaded = yes,
                            .fabric_manager = yes,
                            .provider = before.provider};
}

/* The domain, bus and device as one number, or -1. lspci leaves out a domain of zero. */
static int64_t pci_device_number(const char *address) {
    uint64_t number = 0;
    int fields = 0;
    for (char *end = NULL; address && fields < 3; fields++) {
        number = number << 8 | strtoul(address, &end, 16);
        if (end == address)
            return -1;
        address = *end == ':' ? end + 1 : NULL;
    }
    return fields >= 2 ? (int64_t)(number & INT64_MAX) : -1;
}

bool pci_same_device(const char *a, const char *b) {
    int64_t number = pci_device_number(a);
    return number >= 0 && number == pci_device_number(b);
}

const Gpu *host_gpu_at(const Host *host, const char *pci_address) {
    FOR_EACH (gpu, host->gpus)
        if (pci_same_device(gpu->pci_address, pci_address))
            return gpu;
    return NULL;
}

const UndrivenGpu *host_undriven(const Host *host, const Gpu *gpu) {
    FOR_EACH (undriven, host->driver.undriven)
        if (pci_same_device(undriven->pci_address, gpu->pci_address))
            return undriven;
    return NULL;
}

bool held_by_nouveau(const UndrivenGpu *undriven) {
    return str_equal(undriven->holder, "nouveau") || str_starts(undriven->holder, "Nova") ||
           str_starts(undriven->holder, "nova");
}

bool gpu_is_set_aside(const Host *host, const Gpu *gpu) {
    const UndrivenGpu *undriven = host_undriven(host, gpu);
    return undriven && undriven->holder &&
           (!held_by_nouveau(undriven) || host->driver.running.state == YES);
}

const KernelEvent *host_event(const Host *host, EventKind kind, const Gpu *gpu) {
    const KernelEvent *latest = NULL;
    FOR_EACH (event, host->driver.events) {
        bool concerns =
            !gpu || (event->pci_address ? pci_same_device(event->pci_address, gpu->pci_address)
                                        : host->gpus.count == 1);
        if (event->kind == kind && concerns)
            latest = event;
    }
    return latest;
}

Misfit driver_misfit(Knowledge *knowledge, const Host *host, const Gpu *gpu) {
    const Driver *driver = &host->driver;
    Architecture architecture = architecture_of(knowledge, gpu->capability);
    if (architecture.jetson)
        return MISFIT_NONE;
    if (version_below(driver->version.value, gpu->first_driver))
        return MISFIT_TOO_EARLY;
    if (architecture_dropped_by(architecture, driver->version.value))
        return MISFIT_DROPPED;
    if (architecture.open_modules == OPEN_REQUIRED && driver->open_modules.state == NO)
        return MISFIT_NEEDS_OPEN;
    if (architecture.open_modules == OPEN_UNUSABLE && driver->open_modules.state == YES)
        return MISFIT_NEEDS_PROPRIETARY;
    /* A complaint in the log may be that of a driver which has since been replaced. */
    if (driver->open_modules.state != YES && host_event(host, EVENT_NEEDS_OPEN, gpu))
        return MISFIT_NEEDS_OPEN;
    if (driver->running.state == YES && !host_undriven(host, gpu))
        return MISFIT_NONE;
    if (driver->open_modules.state != NO && host_event(host, EVENT_NEEDS_PROPRIETARY, gpu))
        return MISFIT_NEEDS_PROPRIETARY;
    return host_event(host, EVENT_UNSUPPORTED, gpu) ? MISFIT_REFUSED : MISFIT_NONE;
}

void driver_note_package(Arena *arena, Driver *driver, const char *name, Version version) {
    static const char *const stems[] = {
        "libnvidia-compute", "nvidia-kernel-common", "nvidia-kernel-source", "nvidia-dkms",
        "nvidia-utils",      "nvidia-headless",      "nvidia-driver"};
    const char *branch = str_format(arena, "-%d", version.part[0]);
    if (!name || !version_agrees(version_prefix(version, 1), driver->version.value))
        return;
    const char *plain = str_replace(arena, str_replace(arena, name, "-open", ""), "-no-dkms", "");
    for (size_t i = 0; i < ARRAY_COUNT(stems) && !driver->package_suffix; i++) {
        const char *suffix = str_starts(plain, stems[i]) ? plain + strlen(stems[i]) : NULL;
        /* NVIDIA's repository leaves the branch out of the names from 590 on. */
        if (str_equal(suffix, branch) ||
            str_equal(suffix, str_format(arena, "%s-server", branch)) ||
            (str_equal(suffix, "") && version.part[0] >= 590))
            driver->package_suffix = suffix;
    }
}

/* It ends in the profile, which is the gigabytes and a letter: "GRID T4-16Q", "NVIDIA H100-1-10C".
 */
static bool names_virtual_gpu(const char *name) {
    const char *dash = name ? strrchr(name, '-') : NULL;
    size_t digits = dash ? strspn(dash + 1, "0123456789") : 0;
    const char *letter = digits ? dash + 1 + digits : "";
    return *letter && strchr("abcq", to_lower(*letter)) &&
           (!letter[1] || is_digit(letter[1]) || str_equal(letter, "CME"));
}

const char *driver_provider(const Host *host) {
    FOR_EACH (gpu, host->gpus)
        if (names_virtual_gpu(gpu->name))
            return "vgpu";
    return host->driver.provider;
}

const char *gpu_name(const Gpu *gpu) {
    return gpu->name ? gpu->name : "the GPU";
}

const char *container_name(ContainerKind kind) {
    static const char *const names[] = {NULL,         "docker", "podman", "apptainer",
                                        "kubernetes", "enroot", "other"};
    return names[kind];
}
