#include "collect/host/kernel_log.h"

#include "collect/host/parts.h"
#include "knowledge/xids.h"
#include "os/kernel_log.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { LOG_LIMIT = 512 << 10, MOST_EVENTS = 256 };

/* The first match decides. */
static const struct {
    const char *phrase;
    EventKind kind;
} phrases[] = {
    {"NVRM: Xid (", EVENT_XID},
    {"fallen off the bus", EVENT_OFF_BUS},
    {"RmInitAdapter failed", EVENT_INIT_FAILED},
    {"requires use of the NVIDIA open kernel modules", EVENT_NEEDS_OPEN},
    {"is not supported by open", EVENT_NEEDS_PROPRIETARY},
    {"is not supported by the", EVENT_UNSUPPORTED},
    {"Legacy drivers", EVENT_UNSUPPORTED},
    {"uvm encountered global fatal error", EVENT_UVM_FATAL},
    {"Loading of unsigned module is rejected", EVENT_SIGNATURE_REJECTED},
    {"Loading of module with unavailable key is rejected", EVENT_SIGNATURE_REJECTED},
    {"unsigned module loading is restricted", EVENT_SIGNATURE_REJECTED},
};

static bool is_hex(char c) {
    return is_digit(c) || (to_lower(c) >= 'a' && to_lower(c) <= 'f');
}

/* The first 0000:3b:00, with its function if it has one. */
static const char *find_pci_address(Arena *arena, const char *text) {
    static const char shape[] = "xxxx:xx:xx";
    for (; *text; text++) {
        size_t i = 0;
        while (shape[i] && (shape[i] == 'x' ? is_hex(text[i]) : text[i] == ':'))
            i++;
        if (!shape[i])
            return str_slice(arena, text, text[i] == '.' && is_digit(text[i + 1]) ? i + 2 : i);
    }
    return NULL;
}

/* From a stamp such as "[ 1234.567890]". That clock stops during suspend, so an event can seem
 * older than it is, but never younger. */
static uint64_t age_of(const char *line, uint64_t uptime) {
    const char *stamp = str_after(line, "[");
    char *end = NULL;
    uint64_t time = stamp ? strtoull(stamp, &end, 10) : 0;
    if (!stamp || end == stamp || *end != '.' || !uptime)
        return 0;
    return uptime > time ? uptime - time : 1;
}

static const char *message_of(const char *line) {
    const char *start = strstr(line, "NVRM:");
    start = start ? start : str_after(line, "] ");
    return start ? start : line;
}

static void drop_events(KernelEvents *events, unsigned kinds) {
    size_t kept = 0;
    FOR_EACH (event, *events)
        if (!(kinds >> event->kind & 1))
            events->items[kept++] = *event;
    events->count = kept;
}

/* What a line makes obsolete, as a set of kinds. A module announces itself only after it has
 * complained of the GPUs that it cannot take. */
static unsigned outdated_by(const char *line) {
    if (str_contains(line, "Linux version "))
        return ~0U;
    if (str_contains(line, "NVRM: loading NVIDIA"))
        return ~(1U << EVENT_UNSUPPORTED | 1U << EVENT_NEEDS_PROPRIETARY);
    /* From 570.133 on only the kernel tells of that module, and only of the proprietary one. */
    bool uvm_loads = str_contains(line, "Loaded the UVM driver") ||
                     str_contains(line, "nvidia_uvm: module uses symbols");
    return uvm_loads ? 1U << EVENT_UVM_FATAL : 0;
}

/* The driver says that the device needs no more recovery, or the kernel has reset it or found it
 * anew. A reset by nvidia-smi may leave none of these. */
static bool tells_of_recovery(const char *line) {
    return (str_contains(line, "recovery action changed") && str_contains(line, "to 0x0 (None)")) ||
           str_contains(line, ": reset done") ||
           (str_contains(line, ": [10de:") && str_contains(line, "] type 00 class "));
}

static void drop_faults(KernelEvents *events, const char *pci_address) {
    size_t kept = 0;
    FOR_EACH (event, *events) {
        bool is_fault = event->kind == EVENT_XID || event->kind == EVENT_OFF_BUS ||
                        event->kind == EVENT_INIT_FAILED;
        if (!is_fault || !pci_same_device(event->pci_address, pci_address))
            events->items[kept++] = *event;
    }
    events->count = kept;
}

static void add_event(Arena *arena, KernelEvents *events, KernelEvent added) {
    size_t kept = 0;
    FOR_EACH (event, *events) {
        bool same_place = event->pci_address
                              ? pci_same_device(event->pci_address, added.pci_address)
                              : !added.pci_address;
        if (event->kind != added.kind || event->xid != added.xid || !same_place)
            events->items[kept++] = *event;
    }
    events->count = kept;
    if (kept < MOST_EVENTS)
        VEC_PUSH(arena, *events, added);
}

static bool parse_event(const char *message, KernelEvent *event) {
    for (size_t i = 0; i < ARRAY_COUNT(phrases); i++) {
        if (!str_contains(message, phrases[i].phrase))
            continue;
        *event = (KernelEvent){.kind = phrases[i].kind, .text = message};
        const char *number = str_after(message, "): ");
        if (event->kind == EVENT_XID && number)
            event->xid = version_parse(number).part[0];
        return event->kind == EVENT_SIGNATURE_REJECTED || event->kind == EVENT_UVM_FATAL ||
               str_starts(message, "NVRM:");
    }
    return false;
}

KernelEvents kernel_events_parse(Arena *arena, const char *log, uint64_t uptime,
                                 const char *source) {
    KernelEvents events = {0};
    const char *opening = NULL; /* a long message names its GPU on its first line only */
    StrList lines = str_words(arena, log, "\r\n");
    FOR_EACH (line, lines) {
        if (tells_of_recovery(*line)) {
            drop_faults(&events, find_pci_address(arena, message_of(*line)));
            continue;
        }
        if (!str_contains(*line, "NVRM") && !str_contains(*line, "module") &&
            !str_contains(*line, "uvm") && !str_contains(*line, "Linux version "))
            continue;
        drop_events(&events, outdated_by(*line));
        const char *message = message_of(*line);
        if (str_starts(message, "NVRM: The NVIDIA"))
            opening = message;
        KernelEvent event;
        if (!parse_event(message, &event))
            continue;
        if (opening && opening != message && !find_pci_address(arena, message) &&
            str_starts(message, "NVRM:"))
            event.text = str_format(arena, "%s%s ...", opening, str_after(message, "NVRM:"));
        event.pci_address = find_pci_address(arena, event.text);
        event.age = age_of(*line, uptime);
        event.source = source;
        add_event(arena, &events, event);
        opening = NULL;
    }
    return events;
}

static int read_tail(Collector *collector, const char *path, const char **text) {
    File file;
    int error = tree_open(collector->tree, path, &file);
    if (error)
        return error;
    size_t size = file.info.size < LOG_LIMIT ? (size_t)file.info.size : LOG_LIMIT;
    char *data = arena_alloc(collector->arena, size + 1);
    error = file_read_at(&file, file.info.size - size, data, size) ? 0 : EIO;
    file_close(&file);
    for (size_t i = 0; i < size; i++) /* a crash leaves runs of NULs in a log */
        if (!data[i])
            data[i] = '\n';
    *text = data;
    return error;
}

void collect_kernel_log(Collector *collector, Host *host) {
    static const char *const files[] = {"/var/log/kern.log", "/var/log/dmesg", NULL};
    Arena *arena = collector->arena;
    bool live = tree_is_host(collector->tree);
    const char *source = live ? "dmesg" : host_first_path(collector, files), *log = NULL;
    int error = live     ? os_kernel_log(arena, LOG_LIMIT, &log)
                : source ? read_tail(collector, source, &log)
                         : ENOENT;
    if (error) {
        gaps_add_aside(arena, collector->unchecked, "GPU faults in the kernel log",
                       error == EPERM    ? "reading it needs root"
                       : error == ENOENT ? "there is no var/log/kern.log or var/log/dmesg"
                                         : strerror(error));
        return;
    }
    const char *uptime = host_value(collector, "/proc/uptime");
    host->driver.events =
        kernel_events_parse(arena, log, uptime ? strtoull(uptime, NULL, 10) : 0, source);
    FOR_EACH (event, host->driver.events)
        if (event->kind == EVENT_XID && !xid_lookup(collector->knowledge, event->xid).xid_class)
            gaps_add_aside(arena, collector->unchecked,
                           str_format(arena, "Xid %d in the kernel log", event->xid),
                           "it is not in whycuda's tables");
}
