/* What the packages of one `pip install` do to the frameworks of an image. */
#include "recipe/pip.h"

#include "knowledge/releases.h"

#include <string.h>

typedef struct {
    const PipRequest *request;
    const Step *step;
    StrList held;      /* the frameworks that the command itself decides */
    StrList strangers; /* the packages that no table lists */
    const char *stranger_source;
    bool has_project; /* a stranger without a name */
} Install;

const Row *pip_package_row(const RecipeFile *file, const char *name) {
    recipe_charge(file, COST_OF_WORD);
    return recipe_row(file, "recipe_packages.tsv", name, NULL);
}

static const Installed *component_here(const PipRequest *request, const char *name) {
    const Installed *installed = stage_component(request->step->stage, name);
    return installed && same_environment(installed->environment, request->environment) ? installed
                                                                                       : NULL;
}

/* What is not known may ask for another release of any framework that the command leaves open. */
static void doubt_components(const Install *install, const char *only, const char *source,
                             const char *reason) {
    const PipRequest *request = install->request;
    Stage *stage = install->step->stage;
    StrList lost = {0};
    FOR_EACH (installed, stage->installed) {
        const char *name = installed->component.name;
        if (!request->no_dependencies && component_here(request, name) &&
            !strlist_contains(install->held, name) && (!only || str_equal(name, only)))
            VEC_PUSH(request->arena, lost, name);
    }
    FOR_EACH (name, lost)
        stage_forget(stage, *name);
    stage->image.libraries_known &= request->no_dependencies;
    stage_add_gap(request->arena, stage,
                  lost.count ? str_enumerate(request->arena, lost)
                  : only     ? only
                             : "what is installed",
                  str_format(request->arena, "%s %s", source, reason));
}

static void doubt_torch(const Install *install, const Wanted *wanted) {
    if (!strlist_contains(install->held, "torch"))
        doubt_components(install, "torch", wanted->source,
                         str_format(install->request->arena,
                                    "installs %s, which chooses its own torch",
                                    wanted->dependency.name));
}

static bool has_companion(const Stage *stage, const char *name) {
    FOR_EACH (companion, stage->companions)
        if (str_starts(*companion, name))
            return true;
    return false;
}

/* These pin a torch of their own, which pip puts in place of one that an earlier command left. */
static void follow_companion(const Install *install, const Wanted *wanted) {
    const PipRequest *request = install->request;
    Arena *arena = request->arena;
    Stage *stage = install->step->stage;
    const Installed *torch = component_here(request, "torch");
    const char *name = wanted->dependency.name, *release = pip_pinned_release(arena, wanted);
    const char *needs =
        companion_needs(install->step->file->source->knowledge, name,
                        release ? str_slice(arena, release, strcspn(release, "+")) : "");
    if (torch && has_companion(stage, name) && !wanted->dependency.specifier.count &&
        !wanted->dependency.url && !wanted->open && !request->upgrade)
        return;
    bool held = strlist_contains(install->held, "torch");
    bool fits = torch && needs && !request->reinstall &&
                pip_allows(arena, needs, torch->component.version.value);
    if (!held && !fits) {
        doubt_torch(install, wanted);
        return;
    }
    if (wanted->dependency.url && !release)
        stage_add_gap(arena, stage, name,
                      str_format(arena, "%s installs it from a file or URL", wanted->source));
    if (stage->companions.count < MOST_VARIABLES)
        VEC_PUSH(arena, stage->companions,
                 held && release && str_starts(name, "torch") && !wanted->marked
                     ? str_format(arena, "%s==%s", name, release)
                     : name);
}

static bool variable_is_set(const Step *step, const char *name) {
    return matches_any(variables_get(step->variables, name), "1 TRUE");
}

/* Packages that PyPI has as source only. Some download a wheel, but run nvcc to choose it. */
static bool needs_nvcc(const Step *step, const Wanted *wanted) {
    const char *name = wanted->dependency.name;
    if (wanted->dependency.url || wanted->marked)
        return false;
    if (str_equal(name, "llama-cpp-python"))
        return step_asks_for_cuda(step, variables_get(step->variables, "CMAKE_ARGS"));
    if (str_equal(name, "deepspeed"))
        return variable_is_set(step, "DS_BUILD_OPS");
    if (!matches_any(name, "flash-attn mamba-ssm causal-conv1d pycuda cupy"))
        return false;
    FOR_EACH (variable, step->variables)
        if (str_matches(*variable, "*_SKIP_CUDA_BUILD=TRUE"))
            return false;
    return true;
}

/* Returns whether the package is compiled, which the rules judge. */
static bool follow_cuda_package(const PipRequest *request, const Wanted *wanted) {
    const Step *step = request->step;
    const char *name = wanted->dependency.name;
    RecipeImage *image = &step->stage->image;
    if (matches_any(name, "*nvcc* cuda-toolkit"))
        stage_lose_track(step->stage);
    image->libraries_known &= !matches_any(name, "nvidia-cu* tensorrt*");
    if (str_starts(name, "nvidia-cudnn-") && request->upgrade &&
        !wanted->dependency.specifier.count && !step->conditional) {
        image->cudnn_change = CUDNN_WHEEL;
        image->cudnn_step = (Cited){name, wanted->source};
    }
    /* Another index may have it ready built. */
    bool compiles = needs_nvcc(step, wanted) && !step->conditional &&
                    (!request->extra_index || str_contains(request->extra_index, "pytorch.org"));
    if (compiles)
        step_compiles(step, (Cited){name, wanted->source});
    else if (wanted->dependency.url && !wanted->dependency.wheel && step_builds_extension(step))
        step_compiles(step, (Cited){"pip install", wanted->source});
    return compiles;
}

/* Whether the image's torch meets what a package needs, so that pip leaves it alone. */
static bool torch_suffices(const Install *install, const Row *row) {
    const Installed *torch = component_here(install->request, "torch");
    const char *needs = row_text(row, "torch"), *companion = row_text(row, "companion");
    return !needs || (torch && !install->request->reinstall &&
                      pip_allows(install->request->arena, needs, torch->component.version.value) &&
                      (!companion || has_companion(install->step->stage, companion)));
}

static void follow_package(Install *install, const Wanted *wanted, bool compiled) {
    const PipRequest *request = install->request;
    const Dependency *dependency = &wanted->dependency;
    const Row *row =
        dependency->url ? NULL : pip_package_row(install->step->file, dependency->name);
    FOR_EACH (extra, dependency->extras)
        row = recipe_lists(install->step->file, "extra", *extra) ? row : NULL;
    if (!row) {
        if (!install->strangers.count)
            install->stranger_source = wanted->source;
        if (*dependency->name || !install->has_project)
            VEC_PUSH(request->arena, install->strangers,
                     *dependency->name ? dependency->name : "a project from its source");
        install->has_project |= !*dependency->name;
        return;
    }
    const char *kind = row_text(row, "kind");
    if (str_equal(kind, "pins-torch") || !torch_suffices(install, row))
        doubt_torch(install, wanted);
    if (matches_any(kind, "gpu pins-torch") && !compiled)
        stage_add_gap(request->arena, install->step->stage, dependency->name,
                      str_format(request->arena,
                                 "%s installs it, and the tables do not list its builds",
                                 wanted->source));
}

static void doubt_strangers(const Install *install) {
    enum { MOST_NAMED = 4 };
    Arena *arena = install->request->arena;
    StrList names = install->strangers;
    if (names.count > MOST_NAMED) {
        names.items[MOST_NAMED - 1] = str_format(arena, "%zu others", names.count - MOST_NAMED + 1);
        names.count = MOST_NAMED;
    }
    if (names.count)
        doubt_components(install, NULL, install->stranger_source,
                         str_format(arena, "installs %s, whose needs and GPU code are not known",
                                    str_enumerate(arena, names)));
}

static bool is_companion(const Wanted *wanted) {
    return matches_any(wanted->dependency.name, "torchvision torchaudio xformers");
}

void pip_install(const Step *step, Words arguments, bool uv) {
    PipRequest request = pip_request(step, arguments, uv);
    Install install = {&request, step};
    if (request.dry_run)
        return;
    FOR_EACH (wanted, request.wanted) {
        const char *name = pip_component_of(&wanted->dependency);
        if (name && (pip_install_component(&request, wanted, name) ||
                     specifier_pin(wanted->dependency.specifier)))
            strlist_add_unique(request.arena, &install.held, name);
    }
    FOR_EACH (wanted, request.wanted)
        if (is_companion(wanted))
            follow_companion(&install, wanted);
    FOR_EACH (wanted, request.wanted)
        if (!is_companion(wanted) && !pip_component_of(&wanted->dependency))
            follow_package(&install, wanted, follow_cuda_package(&request, wanted));
    doubt_strangers(&install);
    if (request.unread.text) {
        request.no_dependencies = false; /* what was not read may name a framework itself */
        doubt_components(&install, NULL, request.unread.source, request.unread.text);
    }
}

void pip_uninstall(const Step *step, Words arguments, bool uv) {
    PipRequest request = pip_request(step, arguments, uv);
    if (request.unread.text)
        stage_doubt(request.arena, step->stage, CHANGES_PACKAGES, request.unread.source, "%s",
                    request.unread.text);
    FOR_EACH (wanted, request.wanted) {
        const char *package = wanted->dependency.name;
        const char *name =
            matches_any(package, "jax jaxlib") ? "jax" : pip_component_of(&wanted->dependency);
        const char *kind = row_text(pip_package_row(step->file, package), "kind");
        if (name && component_here(&request, name) && step->conditional) {
            stage_forget(step->stage, name);
            step_doubt(step, CHANGES_NO_FACT, "removes %s under a condition", package);
        } else if (name && component_here(&request, name)) {
            stage_remove(step->stage, name);
            step->stage->uninstalled = (Cited){name, wanted->source};
        } else if (is_companion(wanted)) {
            step->stage->companions = (StrList){0};
        } else if (!name && step->stage->installed.count && !str_equal(kind, "plain")) {
            step_doubt(step, CHANGES_NO_FACT, "removes %s, which a framework may need", package);
        }
    }
}
