#include "recipe/stage.h"

#include "knowledge/releases.h"

#include <string.h>

enum { MOST_COMPILATIONS = 32, MOST_GAPS = 16, MOST_COMPONENTS = 128 };

Stage stage_from_stage(Arena *arena, const Stage *parent) {
    Stage stage = *parent;
    stage.name = NULL;
    VEC_DETACH(arena, stage.image.compilations);
    VEC_DETACH(arena, stage.copies);
    VEC_DETACH(arena, stage.installed);
    VEC_DETACH(arena, stage.companions);
    VEC_DETACH(arena, stage.environments);
    VEC_DETACH(arena, stage.gaps);
    return stage;
}

void stage_add_gap(Arena *arena, Stage *stage, const char *what, const char *why) {
    if (stage->gaps.count < MOST_GAPS)
        gaps_add(arena, &stage->gaps, what, str_replace(arena, why, UNKNOWN_MARK, "$"));
}

void stage_doubt(Arena *arena, Stage *stage, Changes changes, const char *source,
                 const char *reason_format, ...) {
    va_list arguments;
    va_start(arguments, reason_format);
    const char *reason = str_vformat(arena, reason_format, arguments);
    va_end(arguments);
    StrList lost = {0};
    while (changes & CHANGES_PACKAGES && stage->installed.count) {
        VEC_PUSH(arena, lost, stage->installed.items[0].component.name);
        stage_forget(stage, stage->installed.items[0].component.name);
    }
    if (changes & CHANGES_CUDA)
        stage_lose_track(stage);
    stage->image.libraries_known &= !changes;
    stage_add_gap(arena, stage, lost.count ? str_enumerate(arena, lost) : "what is installed",
                  str_format(arena, "%s %s", source, reason));
}

void stage_add_compilation(Arena *arena, Stage *stage, Compilation compilation) {
    FOR_EACH (known, stage->image.compilations)
        if (str_equal(known->step.source, compilation.step.source))
            return;
    if (stage->image.compilations.count < MOST_COMPILATIONS)
        VEC_PUSH(arena, stage->image.compilations, compilation);
}

void stage_lose_track(Stage *stage) {
    stage->has_nvcc = UNKNOWN;
    stage->nvcc = (VersionFact){0};
    stage->image.libraries_known = false;
}

Installed *stage_component(const Stage *stage, const char *name) {
    FOR_EACH (installed, stage->installed)
        if (str_equal(installed->component.name, name))
            return installed;
    return NULL;
}

void stage_remove(Stage *stage, const char *name) {
    Installed *installed = stage_component(stage, name);
    if (installed)
        *installed = stage->installed.items[--stage->installed.count];
    if (str_equal(name, "torch"))
        stage->companions = (StrList){0};
}

void stage_install(Arena *arena, Stage *stage, Installed installed) {
    stage_remove(stage, installed.component.name);
    installed.component.is_package = true;
    VEC_PUSH(arena, stage->installed, installed);
}

void stage_forget(Stage *stage, const char *name) {
    const Installed *installed = stage_component(stage, name);
    stage->image.lost_component |= installed && installed->brings_cuda;
    stage->image.libraries_known = false;
    stage_remove(stage, name);
}

const char *unknown_reason(Arena *arena, const char *text) {
    const char *name = str_after(text, UNKNOWN_MARK);
    int length = (int)variable_name_length(name);
    return length ? str_format(arena, "uses $%.*s, which has no value that is known", length, name)
                  : "uses the output of a command";
}

/* Services that are built from one file share their frameworks. */
static size_t place_of(Arena *arena, Target *target, const Component *component) {
    FOR_EACH (known, target->components)
        if (str_equal(known->name, component->name) &&
            str_equal(known->version.source, component->version.source) &&
            !strcmp(known->version.value.text, component->version.value.text) &&
            !strcmp(known->cuda.value.text, component->cuda.value.text))
            return (size_t)(known - target->components.items);
    VEC_PUSH(arena, target->components, *component);
    return target->components.count - 1;
}

/* The target has one list of packages, so they are stated for a lone image only. */
static void state_companions(Arena *arena, const Stage *stage, Target *target) {
    const Installed *torch = stage_component(stage, "torch");
    if (!torch || stage->image.service)
        return;
    FOR_EACH (companion, stage->companions) {
        StrList parts = str_words(arena, *companion, "=");
        if (parts.count == 2)
            VEC_PUSH(arena, target->packages,
                     (Package){parts.items[0], parts.items[1], "the image",
                               torch->component.version.source});
    }
}

/* Only the tables know the GPU code of a release. */
static void doubt_unlisted(const RecipeSource *source, Stage *stage, const Component *component) {
    Builds builds = builds_of(source->knowledge, component->name);
    bool torch = str_equal(component->name, "torch");
    FOR_EACH (build, builds)
        if (build_is_release(build, component->version.value) &&
            (!torch || version_agrees(build->cuda, component->cuda.value)))
            return;
    if (component->release && component->has_cuda.state == YES)
        stage_add_gap(source->arena, stage, component->name,
                      str_format(source->arena, "%s brings a build that the tables do not list",
                                 component->version.source));
}

void stage_finish(const RecipeSource *source, Stage *stage, Target *target) {
    Arena *arena = source->arena;
    RecipeImage image = stage->image;
    const char *disabled = variables_get(stage->kept, "NVIDIA_DISABLE_REQUIRE");
    image.requirement_off = (disabled && *disabled && !matches_any(disabled, "0 false")) ||
                            variables_get(stage->kept, "NVIDIA_REQUIRE_CUDA");
    if (stage->other_processor && stage->installed.count) {
        stage->installed.count = 0;
        stage_add_gap(arena, stage, "frameworks",
                      str_format(arena,
                                 "the image at %s is not for x86-64, whose builds the tables list",
                                 image.base.source));
    }
    FOR_EACH (installed, stage->installed)
        if (target->components.count < MOST_COMPONENTS)
            VEC_PUSH(arena, image.holdings,
                     (Holding){(int)place_of(arena, target, &installed->component),
                               installed->from_base, installed->brings_cuda});
    FOR_EACH (installed, stage->installed)
        doubt_unlisted(source, stage, &installed->component);
    if (stage->uninstalled.text && !stage->installed.count && !stage->gaps.count)
        stage_add_gap(arena, stage, "frameworks",
                      str_format(arena, "%s removes %s, which leaves none to judge",
                                 stage->uninstalled.source, stage->uninstalled.text));
    state_companions(arena, stage, target);
    if (!stage->meant_for_gpu && !stage->installed.count && !stage->gaps.count)
        stage_add_gap(arena, stage, "frameworks",
                      str_format(arena, "no line adds CUDA or a framework to the image at %s",
                                 image.base.source));
    FOR_EACH (gap, stage->gaps)
        gaps_add(arena, source->unchecked, gap->what, gap->why);
    VEC_PUSH(arena, target->recipe.images, image);
}
