#include "plan/compat.h"

#include "rules/machine/machine.h"

static bool hardware_allows(const Script *script, Version cuda) {
    const Host *host = script->host;
    FOR_EACH (gpu, host->gpus)
        if (gpu->gpu_class != CLASS_DATACENTER || driver_misfit(script->knowledge, host, gpu) ||
            version_below(architecture_of(script->knowledge, gpu->capability).last_cuda, cuda))
            return false;
    return host->gpus.count && !host_has_windows_driver(host) && !host->platform.jetson;
}

static const Row *package_for(const Script *script, Version cuda) {
    Table table = knowledge_table(script->knowledge, "compat.tsv");
    Version branch = version_prefix(script->host->driver.version.value, 1);
    FOR_EACH (row, table)
        if (version_agrees(version_prefix(cuda, 1), row_version(row, "cuda")) &&
            version_below(branch, row_version(row, "driver")) &&
            strlist_contains(str_words(script->arena, row_text(row, "branches"), " "), branch.text))
            return row;
    return NULL;
}

static void load_compat(Script *script, const Row *row, Target *target) {
    Arena *arena = script->arena;
    Library compat = {"libcuda.so.1",
                      "the fix",
                      .kind = library_kind(script->knowledge, "libcuda.so.1"),
                      .flavour = FLAVOUR_COMPAT,
                      .version = row_version(row, "driver"),
                      .cuda = row_version(row, "cuda")};
    VEC_DETACH(arena, target->components);
    FOR_EACH (component, target->components) {
        Libraries libraries = {0};
        VEC_PUSH(arena, libraries, compat);
        FOR_EACH (library, component->libraries)
            if (!str_equal(library->kind.id, compat.kind.id))
                VEC_PUSH(arena, libraries, *library);
        component->libraries = libraries;
    }
}

/* Conda serves better where it can: it needs no root, and no repository of NVIDIA's. */
static PackageFormat best_format(const Script *script) {
    const Platform *platform = &script->host->platform;
    if (script->python.installer >= INSTALLER_CONDA || platform->slurm || script->host->described)
        return FORMAT_CONDA;
    if (machine_is_like(script->arena, platform, "debian") ||
        machine_is_like(script->arena, platform, "ubuntu"))
        return FORMAT_DEB;
    return machine_is_like(script->arena, platform, "rhel") ? FORMAT_RPM : FORMAT_CONDA;
}

static FixSteps compat_steps(const Script *script, PackageFormat format, const char *release) {
    Arena *arena = script->arena;
    FixStep install = step_run(
        str_format(arena, "conda create -p \"$HOME/cuda-compat-%s\" -c conda-forge cuda-compat=%s",
                   release, release));
    FixValue folder = {.variable = "HOME",
                       .rest = str_format(arena, "/cuda-compat-%s/cuda-compat", release)};
    if (format != FORMAT_CONDA) {
        install = step_system_install(
            arena, format,
            str_format(arena, "cuda-compat-%s", str_replace(arena, release, ".", "-")));
        install.no_sudo = script->host->platform.container;
        folder = (FixValue){str_format(arena, "/usr/local/cuda-%s/compat", release)};
    }
    return STEPS(arena, install, step_change(arena, FIX_PREPEND, "LD_LIBRARY_PATH", folder));
}

bool plan_compat(Script script, Version cuda, Fix *fix, Target *target) {
    Arena *arena = script.arena;
    const Row *row = package_for(&script, cuda);
    if (!row || !hardware_allows(&script, row_version(row, "cuda")))
        return false;
    const char *release = row_text(row, "cuda");
    PackageFormat format = best_format(&script);
    *fix =
        (Fix){str_format(arena,
                         "Keep the driver, and put the forward-compatibility library of CUDA %s "
                         "over it, from %s; take it away when the driver is updated",
                         release, format == FORMAT_CONDA ? "conda-forge" : "NVIDIA's repository"),
              compat_steps(&script, format, release), STOPGAP};
    load_compat(&script, row, target);
    return true;
}
