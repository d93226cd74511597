/* Which build of a framework pip takes. */
#include "knowledge/releases.h"
#include "packaging/url.h"
#include "packaging/variant.h"
#include "recipe/pip.h"

#include <string.h>

void component_take_build(Knowledge *knowledge, Component *component, const char *channel) {
    Builds builds = builds_of(knowledge, component->name);
    const Build *only = NULL;
    FOR_EACH (build, builds) {
        if (!version_known(component->version.value) ||
            !build_is_release(build, component->version.value) ||
            version_compare(build->cuda, component->cuda.value) != 0 ||
            (channel && !strlist_contains(build->channels, channel)))
            continue;
        if (only && !version_agrees(only->cuda, build->cuda))
            return;
        only = build;
    }
    if (!only)
        return;
    component->cuda = (VersionFact){only->cuda, component->version.source};
    component->cudnn = (VersionFact){only->cudnn, component->version.source};
    component->has_cuda = flag_of(true, component->version.source);
}

bool pip_allows(Arena *arena, const char *specifier, Version release) {
    Specifier parsed;
    PackageVersion version = pep440_of(arena, release);
    return version_known(release) && !specifier_parse(arena, specifier, &parsed) &&
           specifier_contains(arena, parsed, &version);
}

/* An index is a URL, or uv's name for one of torch's: "cu118". */
static Variant variant_of_index(Arena *arena, const char *index) {
    return !index || is_unknown(index) ? (Variant){0}
           : strchr(index, '/')        ? variant_of_url(arena, index)
                                       : variant_of_tag(index);
}

static bool is_pypi(const PipRequest *request, const char *index) {
    return !index || (!is_unknown(index) && recipe_lists(request->step->file, "pypi", index));
}

/* A build such as 2.1.0+cu118 outranks PyPI's 2.1.0, so an extra index decides where the release is
 * pinned and the index has it. */
static void choose_torch_build(const PipRequest *request, Component *torch) {
    Knowledge *knowledge = request->step->file->source->knowledge;
    const char *source = torch->version.source, *tag = str_after(torch->release, "+");
    const char *extra = torch->release ? request->extra_index : NULL;
    Variant variant = tag ? variant_of_tag(tag) : variant_of_index(request->arena, request->index);
    bool certain = tag || variant.kind;
    if (!certain && is_pypi(request, request->index))
        variant = variant_of_index(request->arena, extra);
    torch->cuda = (VersionFact){variant.cuda, source};
    if (variant.kind && variant.kind != VARIANT_CUDA) {
        torch->has_cuda = flag_of(false, source);
        torch->accelerator = variant.kind == VARIANT_ROCM ? "ROCm" : NULL;
    } else if (variant.kind && certain) {
        torch->has_cuda = flag_of(true, source);
    } else if (variant.kind) {
        component_take_build(knowledge, torch, "index");
        if (torch->has_cuda.state != YES)
            torch->cuda.value = (Version){0};
    } else if (!tag && is_pypi(request, request->index) && is_pypi(request, extra)) {
        component_take_build(knowledge, torch, "pypi");
    }
    request->step->stage->meant_for_gpu |= variant.kind && torch->has_cuda.state == YES;
}

/* The index of a CUDA version that torch has left behind gets no new release, so its last one is
 * what an unpinned line takes. */
static void assume_last_of_index(const PipRequest *request, const Wanted *wanted,
                                 Component *torch) {
    Builds builds = builds_of(request->step->file->source->knowledge, "torch");
    const Build *last = NULL;
    FOR_EACH (build, builds)
        if (version_agrees(build->cuda, torch->cuda.value) &&
            strlist_contains(build->channels, "index") &&
            pip_allows(request->arena, specifier_text(request->arena, wanted->dependency.specifier),
                       build->last))
            last = build;
    if (last && version_below(last->last, builds.items[builds.count - 1].first))
        torch->version.value = last->last;
}

static void choose_other_build(const PipRequest *request, const Wanted *wanted,
                               Installed *installed) {
    Component *component = &installed->component;
    const char *name = wanted->dependency.name;
    const char *extras = str_join(request->arena, wanted->dependency.extras, ",");
    const char *family = str_after(*extras ? extras : name, "cuda");
    Version cuda = version_parse(family);
    if (cuda.part[0] >= 80)
        cuda = variant_of_tag(str_format(request->arena, "cu%s", family)).cuda;
    component->cuda = (VersionFact){cuda, wanted->source};
    installed->brings_cuda = matches_any(extras, "*cuda* *ctk*") && !str_contains(extras, "local");
    request->step->stage->meant_for_gpu |= family || str_ends(name, "-gpu");
    if (version_known(cuda))
        component->has_cuda = flag_of(true, wanted->source);
    /* ONNX Runtime has builds for other CUDA versions on indexes of its own. */
    if (!str_equal(component->name, "onnxruntime") || !(request->index || request->extra_index))
        component_take_build(request->step->file->source->knowledge, component, NULL);
}

const char *pip_component_of(const Dependency *dependency) {
    const char *name = dependency->name;
    if (matches_any(name, "tensorflow tensorflow-gpu"))
        return "tensorflow";
    FOR_EACH (extra, dependency->extras)
        if (str_equal(name, "jax") && str_contains(*extra, "cuda"))
            return "jax";
    if (str_starts(name, "cupy-cuda"))
        return "cupy";
    if (str_equal(name, "onnxruntime-gpu"))
        return "onnxruntime";
    return str_equal(name, "torch") ? "torch" : NULL;
}

const char *pip_pinned_release(Arena *arena, const Wanted *wanted) {
    const Dependency *dependency = &wanted->dependency;
    const Clause *pin = specifier_pin(dependency->specifier);
    /* The name of a wheel tells its build only where torch's makers chose it. */
    bool official = dependency->wheel && dependency->wheel->version.local &&
                    str_equal(url_host(arena, dependency->url), "download.pytorch.org");
    const PackageVersion *version = official                  ? &dependency->wheel->version
                                    : pin && !dependency->url ? &pin->bound
                                                              : NULL;
    return version && !wanted->open && version->numbers.count > 1 && !pep440_is_prerelease(version)
               ? pep440_text(arena, version)
               : NULL;
}

static bool is_satisfied(const PipRequest *request, const Wanted *wanted,
                         const Installed *present) {
    const Dependency *dependency = &wanted->dependency;
    const char *release = pip_pinned_release(request->arena, wanted);
    if (!present || !same_environment(present->environment, request->environment) ||
        request->reinstall || (request->upgrade && !release) || dependency->url || wanted->open ||
        dependency->extras.count || (release && !present->component.release) ||
        (str_contains(release, "+") && !str_equal(release, present->component.release)))
        return false;
    return !dependency->specifier.count || str_equal(release, present->component.release) ||
           pip_allows(request->arena, specifier_text(request->arena, dependency->specifier),
                      present->component.version.value);
}

static void add_gap(const PipRequest *request, const char *name, const Wanted *wanted,
                    const char *why) {
    stage_add_gap(request->arena, request->step->stage, name,
                  str_format(request->arena, "%s %s", wanted->source, why));
}

bool pip_install_component(const PipRequest *request, const Wanted *wanted, const char *name) {
    Stage *stage = request->step->stage;
    const Installed *present = stage_component(stage, name);
    if (is_satisfied(request, wanted, present) ||
        !recipe_charge(request->step->file, COST_OF_COMPONENT))
        return false;
    const char *release = pip_pinned_release(request->arena, wanted);
    bool direct = wanted->dependency.url && !release;
    if (request->step->conditional || wanted->marked || direct) {
        add_gap(request, name, wanted,
                direct ? "installs it from a file or URL; check that wheel itself"
                       : "installs it under a condition");
        stage_forget(stage, name);
        return true;
    }
    Installed installed = {{.name = name,
                            .package = wanted->dependency.name,
                            .release = release,
                            .version = {version_parse(release), wanted->source}},
                           .brings_cuda = true,
                           .environment = request->environment};
    if (str_equal(name, "torch"))
        choose_torch_build(request, &installed.component);
    else
        choose_other_build(request, wanted, &installed);
    if (!release && str_equal(name, "torch") && !wanted->open)
        assume_last_of_index(request, wanted, &installed.component);
    if (wanted->open)
        add_gap(request, name, wanted, "takes its version from a variable that has no value");
    else if (!release)
        add_gap(request, name, wanted, "pins no release, so the day of the build decides");
    else if (installed.component.has_cuda.state == UNKNOWN)
        add_gap(request, name, wanted, "installs a build that the tables cannot identify");
    else if (request->no_dependencies && installed.brings_cuda)
        add_gap(request, name, wanted, "installs it without the packages that it needs");
    stage->image.libraries_known &= !installed.brings_cuda;
    step_install(request->step, installed);
    return true;
}
