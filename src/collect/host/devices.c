/* The nodes under /dev, and whether the user may open them. None is opened. */
#include "collect/host/parts.h"

#include <errno.h>
#include <string.h>

enum { GROUP_READ_WRITE = 060, OTHERS_READ = 04, SET_USER_ID = 04000 };

static StrList status_ids(Collector *collector, const char *key) {
    const char *status = host_value(collector, "/proc/self/status");
    return str_words(collector->arena, str_field(collector->arena, status, key, ':'), " \t");
}

static bool user_is_root(Collector *collector) {
    StrList ids = status_ids(collector, "Uid");
    return ids.count && str_equal(ids.items[0], "0");
}

/* A recorded file belongs to whoever unpacked it, so there the module's setting counts first. */
static const char *group_id(Collector *collector, const FileInfo *info) {
    const char *settings =
        tree_is_host(collector->tree) ? NULL : host_value(collector, "/proc/driver/nvidia/params");
    const char *id = str_field(collector->arena, settings, "DeviceFileGID", ':');
    return id ? id : str_format(collector->arena, "%u", info->group);
}

static const char *group_name(Collector *collector, const char *id) {
    StrList lines = str_words(collector->arena, tree_text(collector->tree, "/etc/group"), "\n");
    FOR_EACH (line, lines) {
        StrList fields = str_split(collector->arena, *line, ":");
        if (fields.count > 2 && str_equal(fields.items[2], id))
            return fields.items[0];
    }
    return NULL;
}

/* A recorded node stands for one that root owns. Version control keeps no write bits, so one that
 * others may read counts as open to all. */
static int recorded_access(Collector *collector, const FileInfo *info) {
    if ((info->mode & OTHERS_READ) || user_is_root(collector))
        return 0;
    const char *group = group_id(collector, info);
    bool member = strlist_contains(status_ids(collector, "Groups"), group) ||
                  strlist_contains(status_ids(collector, "Gid"), group);
    return member && (info->mode & GROUP_READ_WRITE) == GROUP_READ_WRITE ? 0 : EACCES;
}

DeviceNode device_node(Collector *collector, const char *path) {
    DeviceNode node = {.path = path};
    FileInfo info;
    int error = tree_stat(collector->tree, path, &info);
    if (error) {
        if (error == ENOENT && tree_is_directory(collector->tree, "/dev"))
            node.state = NODE_ABSENT;
        return node;
    }
    error =
        tree_is_host(collector->tree) ? os_may_read_write(path) : recorded_access(collector, &info);
    node.mode = info.mode;
    node.state = !error            ? NODE_USABLE
                 : error == EACCES ? NODE_DENIED
                 : error == EPERM  ? NODE_BLOCKED
                                   : NODE_UNKNOWN;
    if (node.state == NODE_DENIED && (info.mode & GROUP_READ_WRITE) == GROUP_READ_WRITE) {
        const char *id = group_id(collector, &info);
        node.group = str_equal(id, "0") ? NULL : group_name(collector, id);
    }
    return node;
}

StrList gpu_node_numbers(Collector *collector) {
    StrList paths = tree_glob(collector->tree, "/dev/nvidia*"), numbers = {0};
    FOR_EACH (path, paths) {
        const char *number = str_after(*path, "/dev/nvidia");
        if (*number && !number[strspn(number, "0123456789")])
            VEC_PUSH(collector->arena, numbers, number);
    }
    return numbers;
}

static DeviceNode most_usable_gpu_node(Collector *collector) {
    static const int usability[] = {[NODE_ABSENT] = 0,
                                    [NODE_BLOCKED] = 1,
                                    [NODE_DENIED] = 2,
                                    [NODE_UNKNOWN] = 3,
                                    [NODE_USABLE] = 4};
    DeviceNode best = device_node(collector, "/dev/nvidia0");
    StrList numbers = gpu_node_numbers(collector);
    FOR_EACH (number, numbers) {
        if (best.state == NODE_USABLE)
            break;
        DeviceNode node =
            device_node(collector, str_format(collector->arena, "/dev/nvidia%s", *number));
        if (usability[node.state] > usability[best.state])
            best = node;
    }
    return best;
}

/* libcuda loads modules and makes nodes itself as root, and through the set-user-id program
 * nvidia-modprobe for everyone else. Neither works from inside a container. */
static Flag made_on_demand(Collector *collector, const Platform *platform) {
    const char *helper = "/usr/bin/nvidia-modprobe";
    FileInfo info;
    if (platform->container)
        return flag_of(false, platform->container_source);
    if (user_is_root(collector))
        return flag_of(true, "/proc/self/status");
    if (tree_stat(collector->tree, helper, &info) == 0)
        return flag_of((info.mode & SET_USER_ID) || !tree_is_host(collector->tree), helper);
    return tree_is_directory(collector->tree, "/usr") ? flag_of(false, helper) : (Flag){0};
}

void collect_devices(Collector *collector, Host *host) {
    host->driver.devices = (Devices){.control = device_node(collector, "/dev/nvidiactl"),
                                     .uvm = device_node(collector, "/dev/nvidia-uvm"),
                                     .gpu = most_usable_gpu_node(collector),
                                     .on_demand = made_on_demand(collector, &host->platform)};
}
