#include "plan/library.h"

#include "plan/candidate.h"
#include "plan/installer.h"
#include "rules/packages/builds.h"

enum { FIRST_CUDA_WITH_WHEELS = 11, LAST_CUDA_WITH_KNOWN_NAMES = 13, LATE_MINOR = 8 };

/* The CUDA whose library has that name. Where several have it, the component's decides. */
static Version cuda_of_name(const Planner *planner, const Remedy *remedy) {
    const char *stem = library_stem(planner->arena, remedy->library);
    int matches = 0;
    Version found = {0};
    for (int major = FIRST_CUDA_WITH_WHEELS; major <= LAST_CUDA_WITH_KNOWN_NAMES; major++) {
        Version cuda = version_of(major, LATE_MINOR, -1);
        if (!str_equal(library_soname(planner->knowledge, stem, cuda), remedy->library))
            continue;
        if (major == remedy->component->cuda.value.part[0])
            return cuda;
        matches++;
        found = cuda;
    }
    return matches == 1 ? found : (Version){0};
}

/* Every cuDNN wheel writes the same folder, so any but the component's own would break that. */
static Version cuda_of_cudnn(const Planner *planner, const Component *component, Version major) {
    PossibleBuilds builds =
        possible_builds(planner->arena, planner->knowledge, planner->facts, component);
    bool own = builds.count || version_known(component->cudnn.value);
    if (version_known(component->cudnn.value))
        own = component->cudnn.value.part[0] == major.part[0];
    else
        FOR_EACH (possible, builds)
            own &= possible->build.cudnn.part[0] == major.part[0];
    return own && component->cuda.value.part[0] >= FIRST_CUDA_WITH_WHEELS ? component->cuda.value
                                                                          : (Version){0};
}

void plan_named_library(const Planner *planner, const Remedy *remedy, Fix *fix) {
    Arena *arena = planner->arena;
    const Host *host = &planner->facts->host;
    const char *suffix = str_after(remedy->library, ".so.");
    if (!suffix || !remedy->component || !remedy->component->is_package ||
        platform_is_windows(&host->platform) || host->platform.jetson)
        return;
    LibraryKind kind = library_kind(planner->knowledge, remedy->library);
    bool is_cudnn = str_equal(kind.id, "cudnn");
    Version major = version_prefix(version_parse(suffix), 1);
    Version cuda =
        is_cudnn ? cuda_of_cudnn(planner, remedy->component, major) : cuda_of_name(planner, remedy);
    const char *wheel = version_known(cuda) ? library_wheel(arena, kind, cuda) : NULL;
    if (!wheel)
        return;
    const char *requirement = wheel;
    if (is_cudnn) {
        Version last = host_last_cudnn(planner->knowledge, host);
        requirement = str_format(arena, "%s==%s.*", wheel, major.text);
        if (version_known(last) && last.part[0] <= major.part[0])
            requirement = str_format(arena, "%s,%s", requirement, cudnn_ceiling(arena, last));
    }
    Script script = {arena, planner->knowledge, host, planner->facts->target.python};
    script_pip_install(&script, str_words(arena, requirement, ""), (InstallOptions){0});
    script_prepend_libraries(&script, str_words(arena, wheel_folder(arena, kind, cuda), ""));
    fix->summary = str_format(
        arena, "Install NVIDIA's wheel with %s, and put it on the search path", remedy->library);
    fix->steps = script.steps;
}
