/* Whether NVSwitch joins the GPUs, and whether Fabric Manager runs. */
#include "facts/fabric.h"
#include "base/path.h"
#include "collect/host/parts.h"

#include <string.h>

/* Only the machine's own list of processes has the kernel's threads: hidepid and a PID namespace
 * hide them. A recorded list holds only what seemed to matter. */
static bool sees_every_process(Collector *collector, const Host *host, bool saw_any) {
    if (str_equal(host_value(collector, "/proc/2/comm"), "kthreadd"))
        return true;
    const char *first = host_value(collector, "/proc/1/comm");
    return !tree_is_host(collector->tree) && saw_any && !host->platform.container &&
           !str_contains(host_mounts(collector), "hidepid=") &&
           (!first || str_equal(first, "systemd") || str_equal(first, "init"));
}

/* The kernel cuts a process's name at 15 characters. */
static Flag fabric_manager_process(Collector *collector, const Host *host) {
    StrList names;
    tree_list(collector->tree, "/proc", &names);
    bool saw_any = false;
    FOR_EACH (name, names) {
        if (!is_digit(**name))
            continue;
        const char *path = str_format(collector->arena, "/proc/%s/comm", *name);
        const char *command = host_value(collector, path);
        if (!command) {
            path = str_format(collector->arena, "/proc/%s/cmdline", *name);
            command = host_value(collector, path);
        }
        if (str_contains(command, "nv-fabricmanage"))
            return flag_of(true, path);
        saw_any |= command != NULL;
    }
    return sees_every_process(collector, host, saw_any) ? flag_of(false, "/proc") : (Flag){0};
}

/* Switches that are off the bus are reached through a ConnectX bridge, whose product data, which
 * only root may read, say so. */
static const char *management_bridge(Collector *collector) {
    enum { LONGEST = 1024 };
    static const char mark[] = "SW_MNG";
    StrList devices = tree_glob(collector->tree, "/sys/bus/pci/devices/*");
    FOR_EACH (device, devices) {
        const char *path = path_join(collector->arena, *device, "vpd");
        char *data = NULL;
        size_t length = 0;
        if (!str_equal(host_value(collector, path_join(collector->arena, *device, "vendor")),
                       "0x15b3") ||
            tree_read(collector->tree, path, LONGEST, &data, &length) != 0)
            continue;
        for (size_t at = 0; at < length; at += strlen(data + at) + 1)
            if (str_contains(data + at, mark))
                return path;
    }
    return NULL;
}

/* A whole board has its switches, but a hypervisor may keep them, and Fabric Manager, to itself. */
static Flag off_bus_switches(Collector *collector, const Host *host) {
    enum { GPUS_ON_BOARD = 8 };
    const char *path = "/proc/cpuinfo";
    const char *features = str_field(collector->arena, host_value(collector, path), "flags", ':');
    if (host->gpus.count >= GPUS_ON_BOARD && features && !str_contains(features, "hypervisor"))
        return flag_of(true, host->gpus.items[0].source);
    const char *bridge = management_bridge(collector);
    return bridge ? flag_of(true, bridge) : (Flag){0};
}

void collect_fabric(Collector *collector, Host *host, bool bus_is_real) {
    /* The folder itself is there on every machine with the driver. */
    StrList switches = tree_glob(collector->tree, "/proc/driver/nvidia-nvswitch/devices/*");
    bool off_bus = switches_are_off_bus(host);
    if (switches.count)
        host->has_nvswitch = flag_of(true, switches.items[0]);
    else if (host->has_nvswitch.state == UNKNOWN && bus_is_real && !off_bus)
        host->has_nvswitch = flag_of(false, "/sys/bus/pci/devices");
    if (host->driver.running.state != YES || (host->has_nvswitch.state != YES && !off_bus))
        return;

    Flag process = host->driver.fabric_manager = fabric_manager_process(collector, host);
    if (host->has_nvswitch.state != YES)
        host->has_nvswitch = process.state == YES ? process : off_bus_switches(collector, host);
    if (process.state == UNKNOWN)
        gaps_add_aside(collector->arena, collector->unchecked, "whether Fabric Manager is running",
                       "the machine's processes cannot be seen from here")
            ->topic = GAP_DRIVER_PARTS;
    else if (host->has_nvswitch.state == UNKNOWN)
        gaps_add(collector->arena, collector->unchecked, "whether Fabric Manager is needed",
                 "it is not running here, and the switches of these GPUs are not on the PCI bus")
            ->topic = GAP_DRIVER_PARTS;
}
