#include "engine/unjudged.h"

#include "facts/visibility.h"
#include "knowledge/cuda.h"
#include "rules/packages/stack.h"

/* Whether the step passed with the component's own files. */
static bool was_proven(const Probe *probe, const Component *component, StepKind kind) {
    FOR_EACH (step, probe->steps)
        if (step->kind == kind && step->outcome == OUTCOME_OK &&
            str_equal(step->component, component->name))
            return true;
    return false;
}

static Version newest(Knowledge *knowledge, const char *column) {
    Table table = knowledge_table(knowledge, "cuda.tsv");
    return row_version(table.count ? &table.items[table.count - 1] : NULL, column);
}

/* Why it is open whether the driver serves the build; NULL where it is not. */
static const char *doubt_about_driver(Judge *judge, const Component *component) {
    EffectiveDriver driver = effective_driver(judge, component);
    Version cuda = component->cuda.value;
    if (judge->facts->host.platform.jetson)
        return "on a Jetson it comes with JetPack, which the build must match";
    /* A description that lacks a driver has said so. */
    if (!version_known(driver.version.value) && !version_known(driver.ceiling))
        return judge->facts->host.described
                   ? NULL
                   : "the driver's version is not known; --driver names it";
    if (!version_known(cuda)) {
        /* A program that holds no code and links to the driver alone is built for no CUDA. */
        bool matters = (component->is_package && !component->discovered) ||
                       (component_has_code(component) &&
                        driver_is_below(judge, &driver, newest(judge->knowledge, "cuda")));
        return matters ? "its files do not say which CUDA it is built for" : NULL;
    }
    bool listed = version_known(cuda_driver_floor(judge->knowledge, cuda, driver.windows));
    if (listed || (version_known(driver.ceiling) && !cuda_exceeds(cuda, driver.ceiling)))
        return NULL;
    return str_format(judge->arena, "CUDA %s is not in whycuda's tables", cuda.text);
}

/* Why it is open whether the build has code for the GPU; NULL where it is not. */
static const char *doubt_about_code(Judge *judge, const Component *component, const Gpu *gpu) {
    Architecture architecture = architecture_of(judge->knowledge, gpu->capability);
    bool should_have_code = false;
    FOR_EACH (library, component->libraries) {
        Fit fit = code_fit(&library->code, library->coverage, gpu->capability);
        should_have_code |= library->own && library->coverage == COVER_MOST;
        if (fit == FIT_PTX &&
            version_below(newest(judge->knowledge, "ptx_isa"), library->code.ptx_isa))
            return str_format(judge->arena, "%s has only PTX, newer than whycuda's tables",
                              library->name);
        /* NVIDIA's libraries keep code out of sight, and serve every GPU that their CUDA knows. */
        bool vouched = !library->own && !version_below(component->cuda.value,
                                                       version_prefix(architecture.first_cuda, 1));
        if (fit == FIT_UNKNOWN && library->code.groups.count && !vouched &&
            (library->own || library->kind.role == ROLE_CORE))
            return str_format(judge->arena, "%s has none in sight, and more that cannot be read",
                              library->name);
    }
    return should_have_code &&
                   !component_traits(judge->knowledge, component)->value[TRAIT_COMPILES] &&
                   !component_has_code(component)
               ? "no GPU code was found in its libraries"
               : NULL;
}

static void state_for_component(Judge *judge, const Component *component, GpuList gpus,
                                Gaps *gaps) {
    Arena *arena = judge->arena;
    const Probe *probe = &judge->facts->probe;
    const char *doubt = doubt_about_driver(judge, component);
    if (doubt && !was_proven(probe, component, STEP_RUNTIME))
        gaps_add(arena, gaps, str_format(arena, "whether the driver serves %s", component->name),
                 doubt);
    FOR_EACH (gpu, gpus) {
        doubt = (*gpu)->capability ? doubt_about_code(judge, component, *gpu) : NULL;
        if (doubt)
            gaps_add(
                arena, gaps,
                str_format(arena, "whether %s has code for %s", component->name, gpu_name(*gpu)),
                doubt);
    }
}

static void state_for_gpus(Judge *judge, GpuList gpus, Gaps *gaps) {
    const Facts *facts = judge->facts;
    /* A description that lacks a GPU has said so. */
    bool all_known = facts->host.gpus.count || facts->host.described;
    FOR_EACH (gpu, gpus) {
        int capability = (*gpu)->capability;
        all_known &= capability != 0;
        if (capability && !architecture_of(judge->knowledge, capability).generation &&
            !probe_passed(&facts->probe, STEP_DEVICES, -1))
            gaps_add(judge->arena, gaps,
                     str_format(judge->arena, "whether the driver supports %s", gpu_name(*gpu)),
                     "its architecture is not in whycuda's tables");
    }
    if (!all_known && facts->target.components.count)
        gaps_add(judge->arena, gaps, "the GPU code",
                 "the compute capability of a GPU is not known; --gpu names it");
}

void state_what_is_unjudged(Arena *arena, Knowledge *knowledge, Facts *facts) {
    Judge judge = {arena, knowledge, facts};
    GpuList gpus = visible_gpus(arena, &facts->host);
    if (facts->host.has_nvidia_gpu.state != YES || target_is_simulated(&facts->target))
        return;
    state_for_gpus(&judge, gpus, &facts->unchecked);
    /* A recipe names builds and holds no files, and says itself what it leaves open. */
    FOR_EACH (component, facts->target.components)
        if (component->has_cuda.state == YES && !component->dispensable &&
            !facts->target.recipe.kind)
            state_for_component(&judge, component, gpus, &facts->unchecked);
}
