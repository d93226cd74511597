/* The running kernel module, and what it says of the GPUs. */
#include "base/path.h"
#include "collect/host/parts.h"

#include <string.h>

static const char version_path[] = "/proc/driver/nvidia/version";
static const char gpus_path[] = "/proc/driver/nvidia/gpus";
static const char modules_path[] = "/proc/modules";

/* `modules` is the text of /proc/modules. A recorded /sys/module may hold only what seemed to
 * matter, so only a live one proves an absence. */
static Flag module_loaded(Collector *collector, const char *modules, const char *name) {
    Arena *arena = collector->arena;
    if (str_starts(modules, str_format(arena, "%s ", name)) ||
        str_contains(modules, str_format(arena, "\n%s ", name)))
        return flag_of(true, modules_path);
    const char *path = path_join(arena, "/sys/module", name);
    if (tree_exists(collector->tree, path))
        return flag_of(true, path);
    if (modules && *modules)
        return flag_of(false, modules_path);
    if (tree_is_host(collector->tree) && tree_exists(collector->tree, "/sys/module/nvidia"))
        return flag_of(false, "/sys/module");
    return (Flag){0};
}

/* "NVRM version: NVIDIA UNIX x86_64 Kernel Module  535.54.03  Tue Jun ..." or
 * "NVRM version: NVIDIA UNIX Open Kernel Module for x86_64  570.86.10  Release Build ...". */
static void read_version(Collector *collector, Driver *driver) {
    const char *line =
        str_field(collector->arena, host_value(collector, version_path), "NVRM version", ':');
    StrList words = str_words(collector->arena, line, " \t");
    FOR_EACH (word, words)
        if (!version_known(driver->version.value) && version_parse(*word).count >= 2)
            driver->version = (VersionFact){version_parse(*word), version_path};
    if (str_contains(line, "Kernel Module"))
        driver->open_modules = flag_of(str_contains(line, "Open Kernel Module"), version_path);
    const char *other_path = "/sys/module/nvidia/version";
    if (!version_known(driver->version.value))
        driver->version =
            (VersionFact){version_parse(host_value(collector, other_path)), other_path};
}

void collect_running_module(Collector *collector, Host *host) {
    static const char *const signs[] = {version_path, gpus_path, NULL};
    static const char *const areas[] = {modules_path, "/sys/module", "/proc", NULL};
    Driver *driver = &host->driver;
    const char *modules = tree_text(collector->tree, modules_path);
    const char *sign = host_first_path(collector, signs), *area = host_first_path(collector, areas);
    Flag loaded = module_loaded(collector, modules, "nvidia");
    if (sign || loaded.state == YES)
        driver->running = sign ? flag_of(true, sign) : loaded;
    else if (driver->running.state != YES && area)
        driver->running = flag_of(false, area);

    driver->module.nouveau_loaded = module_loaded(collector, modules, "nouveau");
    if (driver->running.state != YES)
        return;
    read_version(collector, driver);
    /* A list that lacks the main module is not this kernel's. */
    driver->uvm_loaded =
        module_loaded(collector, loaded.state == YES ? modules : NULL, "nvidia_uvm");
}

static void apply_model(Collector *collector, Gpu *gpu, const char *name) {
    if (!name || !*name || str_equal(name, "Unknown") || str_contains(name, "Graphics Device"))
        return;
    GpuModel model;
    if (!gpu->capability && gpu_model_by_name(collector->knowledge, name, &model)) {
        gpu->capability = model.capability;
        gpu->gpu_class = model.gpu_class;
        gpu->first_driver = model.first_driver;
    }
    gpu->name = name;
}

static void read_information(Collector *collector, Host *host, Gpu *gpu, const char *folder) {
    Arena *arena = collector->arena;
    const char *path = path_join(arena, folder, "information"), *text = host_value(collector, path);
    apply_model(collector, gpu, str_field(arena, text, "Model", ':'));
    const char *uuid = str_field(arena, text, "GPU UUID", ':');
    if (str_starts(uuid, "GPU-") && !strchr(uuid, '?'))
        gpu->uuid = uuid;
    if (str_equal(str_field(arena, text, "GPU Excluded", ':'), "Yes"))
        VEC_PUSH(arena, host->driver.undriven, (UndrivenGpu){gpu->pci_address, NULL, path});

    const char *minor = str_field(arena, text, "Device Minor", ':');
    if (!minor || !is_digit(*minor))
        return;
    DeviceNode node = device_node(collector, str_format(arena, "/dev/nvidia%s", minor));
    if (node.state == NODE_BLOCKED || node.state == NODE_DENIED ||
        (node.state == NODE_ABSENT && host->platform.container))
        gpu->granted = flag_of(false, node.path);
}

static bool has_every_node(Collector *collector, const Host *host) {
    StrList numbers = gpu_node_numbers(collector);
    FOR_EACH (number, numbers) {
        const char *path = str_format(collector->arena, "/dev/nvidia%s", *number);
        if (device_node(collector, path).state != NODE_USABLE)
            return false;
    }
    return !host->platform.container || !numbers.count || numbers.count >= host->gpus.count;
}

/* Reading a live `information` file calls into the driver, which wakes a sleeping GPU and may
 * wait for a wedged one. So it is read only where the verdict can depend on it. */
static bool needs_information(Collector *collector, const Host *host) {
    if (!tree_is_host(collector->tree) || !host->gpus.count)
        return true;
    FOR_EACH (gpu, host->gpus)
        if (!gpu->capability && !gpu_is_set_aside(host, gpu))
            return true;
    return str_contains(variables_get(host->variables, "CUDA_VISIBLE_DEVICES"), "GPU-") ||
           !has_every_node(collector, host);
}

static const char *folder_of(Arena *arena, StrList addresses, const Gpu *gpu) {
    FOR_EACH (address, addresses)
        if (pci_same_device(*address, gpu->pci_address))
            return path_join(arena, gpus_path, *address);
    return NULL;
}

void collect_gpu_details(Collector *collector, Host *host) {
    Arena *arena = collector->arena;
    StrList addresses;
    if (tree_list(collector->tree, gpus_path, &addresses) != 0 || !addresses.count)
        return;
    bool wanted = needs_information(collector, host);
    if (!host->gpus.count) {
        FOR_EACH (address, addresses)
            VEC_PUSH(arena, host->gpus,
                     (Gpu){.name = "NVIDIA GPU",
                           .pci_address = *address,
                           .source = path_join(arena, gpus_path, *address)});
        host->all_gpus_listed = true;
    }
    FOR_EACH (gpu, host->gpus) {
        const char *folder = folder_of(arena, addresses, gpu);
        if (folder && wanted)
            read_information(collector, host, gpu, folder);
        else if (!folder && host->platform.container) /* the toolkit hides the others' folders */
            gpu->granted = flag_of(false, gpus_path);
    }
}
