#include "rules/place.h"

#include "facts/fabric.h"

const char *provider_advice(Arena *arena, Knowledge *knowledge, const Host *host,
                            const char *driver) {
    const char *provider = driver_provider(host);
    if (!provider)
        return NULL;
    const Row *row =
        table_find(knowledge_table(knowledge, "driver_providers.tsv"), "provider", provider);
    return row ? str_replace(arena, row_text(row, "advice"), "{driver}", driver)
               : str_format(arena, "Get %s from where the present one came", driver);
}

const char *with_driver_companions(Arena *arena, const Host *host, const char *summary) {
    Fabric fabric = host_fabric(host);
    if (!fabric)
        return summary;
    if (fabric == FABRIC_RACK)
        return str_format(arena, "%s. IMEX (nvidia-imex) must be of the driver's version", summary);
    return str_format(
        arena,
        "%s. %sFabric Manager must be of exactly the driver's version%s, or CUDA will not start",
        summary, fabric == FABRIC_POSSIBLE ? "If NVSwitch joins the GPUs (HGX, DGX), " : "",
        switches_are_off_bus(host) ? " and have nvlsm beside it" : "");
}

static bool acts_on_machine(Cause cause, unsigned traits) {
    if (!(traits & NEEDS_ROOT))
        return false;
    return (traits & (NEEDS_RESTART | CHANGES_DRIVER)) || cause == CAUSE_DRIVER_NOT_LOADED ||
           cause == CAUSE_DRIVER_UVM_BROKEN || cause == CAUSE_FABRIC_MANAGER_DOWN ||
           cause == CAUSE_DEVICE_PERMISSION || cause == CAUSE_GPU_BUSY || cause == CAUSE_GPU_HIDDEN;
}

/* The commands go into the words, to be passed on. A restart needs none. */
static void address_to(Arena *arena, const Host *host, const char *reader, Remedy *remedy) {
    Buffer text = {arena};
    buffer_format(&text, "%s: %c%s", reader, to_lower(*remedy->summary), remedy->summary + 1);
    if (remedy->commands.count && !host_has_windows_driver(host) &&
        !strlist_contains(remedy->commands, "sudo reboot"))
        buffer_format(&text, " (`%s`)", str_join(arena, remedy->commands, "; "));
    remedy->summary = buffer_text(&text);
    remedy->commands = (StrList){0};
}

Remedy remedy_for_place(const Judge *judge, Cause cause, Remedy remedy) {
    Arena *arena = judge->arena;
    const Host *host = &judge->facts->host;
    /* A driver's summary serves where the planner cannot choose one. */
    bool is_driver = remedy.kind == REMEDY_DRIVER;
    if (!remedy.summary || !*remedy.summary || (remedy.kind != REMEDY_ADVICE && !is_driver))
        return remedy;
    bool changes = is_driver || (remedy.traits & CHANGES_DRIVER);
    const char *provided =
        changes ? provider_advice(arena, judge->knowledge, host,
                                  cause == CAUSE_DRIVER_UNFIT_FOR_GPU ? "a driver for this GPU"
                                  : is_driver                         ? "a newer driver"
                                                                      : "a whole driver")
                : NULL;
    if (provided) {
        remedy.summary = provided;
        remedy.commands = (StrList){0};
    }
    if (!host->described && (is_driver || acts_on_machine(cause, remedy.traits))) {
        if (host->platform.slurm == SLURM_JOB || host->platform.salloc)
            address_to(arena, host, "For the cluster's administrators", &remedy);
        else if (host->platform.container)
            address_to(arena, host, "On the host, not in the container", &remedy);
    }
    /* That restart loads an update, which may have left Fabric Manager behind. */
    if (changes || (cause == CAUSE_DRIVER_VERSION_MISMATCH && (remedy.traits & NEEDS_RESTART)))
        remedy.summary = with_driver_companions(arena, host, remedy.summary);
    return remedy;
}
