#include "engine/conclusive.h"

static bool was_read(const Component *component) {
    bool read = !component->is_package || component->has_cuda.state == NO;
    FOR_EACH (library, component->libraries)
        read |= library->own;
    return read && component->has_cuda.state != UNKNOWN;
}

bool leaves_doubt(const Facts *facts) {
    return !facts->target.recipe.kind && gaps_are_decisive(facts->unchecked);
}

bool is_conclusive(const Facts *facts, bool named_target) {
    bool understood = !named_target || facts->target.components.count;
    FOR_EACH (component, facts->target.components)
        understood &= was_read(component);
    understood &= !facts->target.python.cannot_start;
    if (facts->target.recipe.kind)
        understood = facts->target.recipe.understood;
    /* A driver that was called, and had not started by the end, is not known to work. */
    understood &= !facts->probe.steps.count || probe_passed(&facts->probe, STEP_DEVICES, -1);
    const Host *host = &facts->host;
    bool machine =
        host->has_nvidia_gpu.state == YES && host->driver.running.state == YES &&
        (!host->described || (host->gpus.count && version_known(host->driver.version.value)));
    return understood && (machine || target_is_simulated(&facts->target));
}

void state_what_is_unknown(Arena *arena, Facts *facts) {
    bool stated = facts->host.described || facts->probe.steps.count;
    FOR_EACH (gap, facts->unchecked)
        stated |= str_equal(gap->what, "whether the driver answers");
    if (!stated)
        gaps_add_aside(arena, &facts->unchecked, "whether the driver answers",
                       "it was not called; only files were read");
}
