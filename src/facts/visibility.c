#include "facts/visibility.h"

#include <stdlib.h>

typedef enum { BY_INDEX, BY_UUID, BY_MIG } EntryKind;

bool gpu_within_reach(const Host *host, const Gpu *gpu) {
    return gpu->granted.state != NO && !gpu_is_set_aside(host, gpu) &&
           !(host->driver.running.state == YES && host_undriven(host, gpu));
}

bool gpu_list_contains(GpuList list, const Gpu *gpu) {
    FOR_EACH (member, list)
        if (*member == gpu)
            return true;
    return false;
}

static bool any_within_reach(const Host *host) {
    FOR_EACH (gpu, host->gpus)
        if (gpu_within_reach(host, gpu))
            return true;
    return false;
}

/* A GPU that the tables lack is taken to be newer than all that they have. */
static int speed(const Gpu *gpu) {
    return gpu->capability ? gpu->capability : INT32_MAX;
}

static bool comes_before(const Gpu *a, const Gpu *b, bool by_bus) {
    return by_bus || speed(a) == speed(b) ? a < b : speed(a) > speed(b);
}

static bool orders_by_bus(const Host *host) {
    return str_equal(variables_get(host->variables, "CUDA_DEVICE_ORDER"), "PCI_BUS_ID");
}

size_t gpu_ordinal(const Host *host, const Gpu *gpu) {
    bool by_bus = orders_by_bus(host), all_count = !any_within_reach(host);
    size_t ordinal = 0;
    FOR_EACH (other, host->gpus)
        ordinal += comes_before(other, gpu, by_bus) && (all_count || gpu_within_reach(host, other));
    return ordinal;
}

static GpuList numbered_gpus(Arena *arena, const Host *host) {
    bool by_bus = orders_by_bus(host), all_count = !any_within_reach(host);
    GpuList list = {0};
    FOR_EACH (gpu, host->gpus) {
        if (!all_count && !gpu_within_reach(host, gpu))
            continue;
        size_t position = list.count;
        while (position && comes_before(gpu, list.items[position - 1], by_bus))
            position--;
        VEC_INSERT(arena, list, position, gpu);
    }
    return list;
}

typedef struct {
    Arena *arena;
    GpuList numbered;
    bool complete; /* there is no GPU beyond those */
    EntryKind kind;
} Chooser;

static EntryKind kind_of(const char *entry) {
    return str_starts(entry, "GPU-") ? BY_UUID : str_starts(entry, "MIG-") ? BY_MIG : BY_INDEX;
}

/* Like CUDA, reads the leading digits and ignores what follows. Negative where there are none. */
static long index_of(const char *entry) {
    char *end = NULL;
    long index = strtol(entry, &end, 10);
    return end == entry ? -1 : index;
}

static EntryProblem match_index(const Chooser *chooser, const char *entry, GpuList *meant) {
    long index = index_of(entry);
    if (index < 0)
        return ENTRY_MALFORMED;
    if ((size_t)index < chooser->numbered.count)
        VEC_PUSH(chooser->arena, *meant, chooser->numbered.items[index]);
    else if (chooser->complete)
        return ENTRY_NO_SUCH_GPU;
    else
        *meant = chooser->numbered;
    return ENTRY_FINE;
}

static EntryProblem match_uuid(const Chooser *chooser, const char *prefix, GpuList *meant) {
    Arena *arena = chooser->arena;
    GpuList unknown = {0};
    FOR_EACH (gpu, chooser->numbered) {
        if (!(*gpu)->uuid)
            VEC_PUSH(arena, unknown, *gpu);
        else if (str_starts(str_lower(arena, (*gpu)->uuid), str_lower(arena, prefix)))
            VEC_PUSH(arena, *meant, *gpu);
    }
    if (meant->count)
        return meant->count == 1 ? ENTRY_FINE : ENTRY_AMBIGUOUS;
    *meant = unknown;
    return unknown.count || !chooser->complete ? ENTRY_FINE : ENTRY_NO_SUCH_GPU;
}

/* The older form, MIG-GPU-uuid/1/0, names its GPU. The newer has a UUID of its own, which only
 * the driver can place; MIG exists from compute capability 8.0 on. */
static EntryProblem match_mig(const Chooser *chooser, const char *entry, GpuList *meant) {
    if (str_starts(entry, "MIG-GPU-"))
        return match_uuid(chooser,
                          str_split(chooser->arena, str_after(entry, "MIG-"), "/").items[0], meant);
    FOR_EACH (gpu, chooser->numbered)
        if (speed(*gpu) >= 80)
            VEC_PUSH(chooser->arena, *meant, *gpu);
    return meant->count || !chooser->complete ? ENTRY_FINE : ENTRY_NO_SUCH_GPU;
}

static EntryProblem match_entry(const Chooser *chooser, const char *entry, GpuList *meant) {
    if (!*entry)
        return ENTRY_EMPTY;
    if (kind_of(entry) != chooser->kind)
        return ENTRY_MALFORMED;
    return chooser->kind == BY_INDEX  ? match_index(chooser, entry, meant)
           : chooser->kind == BY_UUID ? match_uuid(chooser, entry, meant)
                                      : match_mig(chooser, entry, meant);
}

static bool repeats_earlier(StrList entries, size_t position, EntryKind kind) {
    const char *entry = entries.items[position];
    for (size_t i = 0; i < position; i++)
        if (kind == BY_INDEX ? index_of(entries.items[i]) == index_of(entry)
                             : str_equal(entries.items[i], entry))
            return true;
    return false;
}

static bool names_another_gpu(const Chooser *chooser, const char *entry, GpuList chosen) {
    GpuList meant = {0};
    return match_entry(chooser, entry, &meant) == ENTRY_FINE && meant.count == 1 &&
           !gpu_list_contains(chosen, meant.items[0]);
}

Selection gpu_selection(Arena *arena, const Host *host) {
    GpuList numbered = numbered_gpus(arena, host);
    const char *value = variables_get(host->variables, "CUDA_VISIBLE_DEVICES");
    if (!value)
        return (Selection){.gpus = numbered, .available = numbered.count};

    StrList entries = str_split(arena, value, ",");
    if (!entries.count)
        VEC_PUSH(arena, entries, "");
    FOR_EACH (entry, entries)
        *entry = str_trim(arena, *entry);
    bool complete = numbered.count && (host->described || host->all_gpus_listed);
    Chooser chooser = {arena, numbered, complete, kind_of(entries.items[0])};
    Selection selection = {.available = numbered.count};
    size_t next = 0;
    for (; next < entries.count && !selection.problem; next++) {
        GpuList meant = {0};
        selection.problem = match_entry(&chooser, entries.items[next], &meant);
        if (!selection.problem && repeats_earlier(entries, next, chooser.kind))
            selection.problem = ENTRY_REPEATED;
        if (selection.problem) {
            selection.entry = entries.items[next];
            selection.hides_all = next == 0 || selection.problem == ENTRY_REPEATED;
            continue;
        }
        FOR_EACH (gpu, meant)
            if (!gpu_list_contains(selection.gpus, *gpu))
                VEC_PUSH(arena, selection.gpus, *gpu);
    }
    for (; next < entries.count; next++)
        selection.loses_later |= names_another_gpu(&chooser, entries.items[next], selection.gpus);
    if (selection.hides_all)
        selection.gpus = (GpuList){0};
    return selection;
}

GpuList visible_gpus(Arena *arena, const Host *host) {
    return gpu_selection(arena, host).gpus;
}
