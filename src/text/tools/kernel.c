/* The driver's kernel side: dmesg, /proc/driver/nvidia, dkms status and mokutil. */
#include "text/tools/tools.h"

#include <stdlib.h>

/* Where a message goes on in the next line of the log: a time stamp and the prefix again. */
#define WRAP "(?:.{0,90}?nvrm:)?? "
#define NAMED_GPU "the nvidia (?:gpu (" PCI_ADDRESS ")|[^:]{2,50} gpu).{0,160}?"

void state_running_driver(Reading *reading, const char *version, const char *source) {
    Driver *driver = &reading->facts->host.driver;
    state_driver(reading, version, source);
    state_flag(&driver->installed, true, source);
    state_flag(&driver->running, true, source);
    driver->running_was_told = true;
}

static bool find_last(const Document *document, const char *pattern, Match *last) {
    bool found = false;
    FOR_EACH_MATCH (match, document, pattern) {
        *last = match;
        found = true;
    }
    return found;
}

/* A log may go back to before the module that runs now, so the mismatch must be with that one. */
static void read_api_mismatch(Reading *reading) {
    Driver *driver = &reading->facts->host.driver;
    Match match;
    if (!find_last(reading->document,
                   "api mismatch: the client .{0,160}?version" WRAP DRIVER_VERSION
                   ", .{0,200}?version" WRAP DRIVER_VERSION,
                   &match))
        return;
    state_running_driver(reading, match.group[2], match.source);
    if (version_agrees(driver->version.value, version_parse(match.group[2])))
        state_version(&driver->library_version, version_parse(match.group[1]), match.source);
}

static void read_module_version(Reading *reading) {
    static const Field mentions[] = {
        {FIELD_DRIVER, NULL, "the " DRIVER_VERSION " nvidia driver will ignore"},
        {FIELD_DRIVER, NULL,
         "in this system is not supported by the(?:" WRAP "nvidia)?" WRAP DRIVER_VERSION},
        {FIELD_DRIVER, NULL,
         "kernel mode setting driver for (?:unix platforms|\\w+) " DRIVER_VERSION},
    };
    const Document *document = reading->document;
    Driver *driver = &reading->facts->host.driver;
    Match match;
    bool running = document_find(
        document, "nvrm version: nvidia unix (open )?.{0,40}?module (?:for \\w+ )?" DRIVER_VERSION,
        0, &match);
    if (running)
        state_running_driver(reading, match.group[2], match.source);
    read_api_mismatch(reading);
    if (running ||
        find_last(document,
                  "loading nvidia unix (open )?.{0,40}?module (?:for \\w+ )?" DRIVER_VERSION,
                  &match)) {
        state_driver(reading, match.group[2], match.source);
        state_flag(&driver->installed, true, match.source);
        if (version_agrees(driver->version.value, version_parse(match.group[2])))
            state_flag(&driver->open_modules, match.group[1] != NULL, match.source);
    }
    READ_FIELDS(reading, document, mentions);
    if (document_find(document, "nvml library version: " DRIVER_VERSION, 0, &match))
        state_version(&driver->nvml_version, version_parse(match.group[1]), match.source);
}

static bool is_known_event(const Driver *driver, const KernelEvent *event) {
    FOR_EACH (known, driver->events)
        if (known->kind == event->kind && known->xid == event->xid &&
            (!event->pci_address || pci_same_device(known->pci_address, event->pci_address)))
            return true;
    return false;
}

/* Whoever pastes a fault is asking about it, so here a later restart does not outdate it. */
static void read_events(Reading *reading) {
    enum { MOST_EVENTS = 64 };
    /* The first group is the address, the second the Xid. */
    static const struct {
        EventKind kind;
        const char *pattern;
    } messages[] = {
        {EVENT_XID, "xid \\((?:pci:)?(" PCI_ADDRESS ")[^)]{0,30}\\): (\\d{1,3})\\b"},
        {EVENT_OFF_BUS, "nvrm: gpu (?:at )?(" PCI_ADDRESS "):? (?:gpu )?has fallen off the bus"},
        {EVENT_OFF_BUS, NAMED_GPU "fallen off the bus and is not responding"},
        {EVENT_INIT_FAILED, "(?:gpu (" PCI_ADDRESS "): )?rminitadapter failed"},
        {EVENT_NEEDS_OPEN, "(?:" NAMED_GPU ")?requires use of the nvidia open kernel modules"},
        {EVENT_NEEDS_PROPRIETARY, NAMED_GPU "in this system is not supported by open"},
        {EVENT_UNSUPPORTED, NAMED_GPU "in this system is not supported by the"},
        {EVENT_UNSUPPORTED, NAMED_GPU "supported through the nvidia \\S+ legacy drivers"},
        {EVENT_UVM_FATAL, "uvm encountered global fatal error"},
        {EVENT_SIGNATURE_REJECTED, "loading of (?:unsigned module|module with unavailable key) is"},
        {EVENT_SIGNATURE_REJECTED, "unsigned module loading is restricted"},
    };
    Driver *driver = &reading->facts->host.driver;
    for (size_t i = 0; i < ARRAY_COUNT(messages); i++) {
        FOR_EACH_MATCH (match, reading->document, messages[i].pattern) {
            KernelEvent event = {.kind = messages[i].kind,
                                 .xid = version_parse(match.group[2]).part[0],
                                 .pci_address = match.group[1],
                                 .source = match.source};
            if (driver->events.count >= MOST_EVENTS || is_known_event(driver, &event))
                continue;
            event.text = document_quote(reading->document, match.start, match.end);
            VEC_PUSH(reading->arena, driver->events, event);
        }
    }
}

static void read_gpus(Reading *reading) {
    static const GpuLine lines[] = {
        {"model: " GPU_NAME " irq:.{0,300}?bus location: (" PCI_ADDRESS ")", .name = 1,
         .pci_address = 2},
        {"model: " GPU_NAME " irq:", .name = 1},
        {"nvrm: the nvidia " GPU_NAME " gpu installed", .name = 1},
    };
    READ_GPU_LINES(reading, lines);
    Match match;
    GpuModel model;
    if (!document_find(reading->document,
                       "nvidia gpu (" PCI_ADDRESS ")" WRAP "\\(pci id: 10de:([0-9a-f]{4})\\)", 0,
                       &match) ||
        !gpu_model_by_pci_id(reading->knowledge, (unsigned)strtoul(match.group[2], NULL, 16),
                             &model))
        return;
    Listing listing = {0};
    VEC_PUSH(reading->arena, listing.gpus,
             (Gpu){.name = model.name,
                   .capability = model.capability,
                   .pci_address = match.group[1],
                   .source = match.source});
    state_listing(reading, listing);
}

/* "nvidia/535.54.03, 6.2.0-26-generic, x86_64: installed"; "nvidia, 440.100: added". */
static void read_dkms_status(Reading *reading) {
    enum { MOST_LINES = 100 };
    Host *host = &reading->facts->host;
    ModuleSetup *module = &host->driver.module;
    const char *running = host->platform.kernel_release;
    StrList kernels = {0}, versions = {0};
    FOR_EACH_MATCH (match, reading->document,
                    "\\bnvidia(?:-[a-z0-9]{3,8}){0,2}(?:/|, )" DRIVER_VERSION
                    "(?:, (\\S{3,60}), \\w{3,8})?: (installed|built|added)") {
        if (versions.count + kernels.count > MOST_LINES)
            return;
        state_flag(&module->dkms, true, match.source);
        strlist_add_unique(reading->arena, &versions, match.group[1]);
        if (match.group[2] && str_equal(match.group[3], "installed"))
            strlist_add_unique(reading->arena, &kernels, match.group[2]);
    }
    if (!versions.count)
        return;
    state_flag(&host->driver.installed, true, module->dkms.source);
    if (versions.count == 1)
        state_driver(reading, versions.items[0], module->dkms.source);
    if (kernels.count && !running)
        return;
    bool built = running && strlist_contains(kernels, str_lower(reading->arena, running));
    state_flag(&module->built, built, module->dkms.source);
    if (!built)
        module->other_kernels = kernels;
}

/* What a change of driver must respect. */
static void read_driver_ties(Reading *reading) {
    static const char *const virtual_gpu[] = {
        "virtualization mode ?: vgpu",    "<virtualization_mode>vgpu",
        "vgpu software licensed product", "nvidia-gridd",
        "\\d-grid(?:-[a-z]+)?\\.run",     "nvidia-linux-grid-\\d",
        "nvrm: the nvidia vgpu"};
    static const char *const switches[] = {
        "bridge(?: \\[0680\\])?: nvidia corporation [^:]{0,40}(?:nvswitch|1ac2|1af1|22a3)",
        "nvidia-nvswitch\\d", "nv-fabricmanager", "nvidia-fabricmanager"};
    Host *host = &reading->facts->host;
    Match match;
    for (size_t i = 0; i < ARRAY_COUNT(virtual_gpu); i++)
        if (document_has(reading->document, virtual_gpu[i]))
            host->driver.provider = "vgpu";
    for (size_t i = 0; i < ARRAY_COUNT(switches); i++)
        if (document_find(reading->document, switches[i], 0, &match))
            state_flag(&host->has_nvswitch, true, match.source);
}

void read_kernel_output(Reading *reading) {
    read_driver_ties(reading);
    read_module_version(reading);
    read_events(reading);
    read_gpus(reading);
    read_dkms_status(reading);
    Match match;
    if (document_find(reading->document, "\\bsecureboot (enabled|disabled)", 0, &match))
        state_flag(&reading->facts->host.driver.module.secure_boot,
                   str_equal(match.group[1], "enabled"), match.source);
}
