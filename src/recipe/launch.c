/* The variables and the command that a container starts with. */
#include "base/path.h"
#include "recipe/files.h"

#include <string.h>

static void doubt_variable(Arena *arena, Stage *stage, const char *name, const char *source,
                           const char *reason) {
    stage_add_gap(arena, stage, name, str_format(arena, "%s %s", source, reason));
}

/* Zeroed where no line sets the variable, or its value is not known. */
static Cited setting_of(Arena *arena, Stage *stage, Variables variables, const char *name) {
    Cited setting = {variables_get(variables, name), variable_source(arena, variables, name)};
    if (setting.source && is_unknown(setting.text))
        doubt_variable(arena, stage, name, setting.source, unknown_reason(arena, setting.text));
    return setting.text && setting.source && !is_unknown(setting.text) ? setting : (Cited){0};
}

void stage_read_runtime_variables(Arena *arena, Stage *stage) {
    stage->image.granted = setting_of(arena, stage, stage->kept, "NVIDIA_VISIBLE_DEVICES");
    stage->image.capabilities = setting_of(arena, stage, stage->kept, "NVIDIA_DRIVER_CAPABILITIES");
}

bool folders_are_usual(const Step *step, StrList folders) {
    FOR_EACH (each, folders) {
        const char *folder = path_normalize(step_arena(step), str_trim(step_arena(step), *each));
        /* A toolkit that is named by its version may be another than the image's. */
        Version named = version_prefix(version_parse(str_after(folder, "/cuda-")), 2);
        if (!str_equal(*each, UNKNOWN_MARK "LD_LIBRARY_PATH") &&
            (!recipe_lists(step->file, "library-folder", folder) ||
             (version_known(named) && !version_agrees(named, step->stage->image.cuda.value))))
            return false;
    }
    return true;
}

/* Whether Python could find another framework in the folder than the one that was installed. */
static bool may_shadow(const Step *step, const char *entry) {
    if (matches_any(entry, UNKNOWN_MARK "PYTHONPATH " UNKNOWN_MARK "PWD*"))
        return false;
    const char *folder = step_path(step, entry);
    bool shadows = step_place(step, folder) == PLACE_PACKAGES || *entry == *UNKNOWN_MARK;
    FOR_EACH (copy, step->stage->copies)
        shadows |=
            copy->foreign && (path_within(copy->to, folder) || path_within(folder, copy->to));
    FOR_EACH (installed, step->stage->installed) {
        if (str_equal(installed->environment, folder))
            return false;
        shadows |= step_context_path(step, path_join(step_arena(step), folder,
                                                     installed->component.name)) != NULL;
    }
    return shadows;
}

static bool value_is_harmless(const Step *step, const char *name, const char *value) {
    Arena *arena = step_arena(step);
    StrList entries = str_words(arena, value, ":, ");
    if (str_equal(name, "LD_LIBRARY_PATH"))
        return folders_are_usual(step, entries);
    if (str_equal(name, "PYTHONNOUSERSITE"))
        return !step->stage->user_site;
    FOR_EACH (entry, entries)
        if (str_equal(name, "PYTHONPATH") ? may_shadow(step, *entry)
                                          : !recipe_lists(step->file, "harmless-value",
                                                          str_format(arena, "%s=%s", name, *entry)))
            return false;
    return true;
}

static void weigh_variables(const Step *step) {
    Arena *arena = step_arena(step);
    FOR_EACH (variable, step->variables) {
        const char *name = str_slice(arena, *variable, strcspn(*variable, "="));
        const char *source = variable_source(arena, step->variables, name);
        if (!source || matches_any(name, "*_VISIBLE_DEVICES NVIDIA_DRIVER_CAPABILITIES") ||
            value_is_harmless(step, name, str_after(*variable, "=")))
            continue;
        if (str_starts(name, "PYTHON"))
            stage_doubt(arena, step->stage, CHANGES_PACKAGES, source,
                        "sets %s, by which Python may find other packages", name);
        else
            doubt_variable(arena, step->stage, name, source,
                           "gives it a value whose effect on CUDA is not known");
        step->stage->image.libraries_known &= !str_starts(name, "LD_");
    }
}

/* A framework counts only where the job's Python has it. The system's may still activate any. */
static void weigh_environment(const Step *step) {
    const char *program = words_text(step->words, 0);
    bool by_path = matches_any(program, "*/bin/python*");
    const char *environment = by_path ? step_environment(step) : step_active_environment(step);
    StrList search = str_words(step_arena(step), variables_get(step->variables, "PYTHONPATH"), ":");
    if (!environment && !by_path && !matches_any(program, "python*"))
        return;
    FOR_EACH (installed, step->stage->installed)
        if (!same_environment(installed->environment, environment) &&
            !strlist_contains(search, installed->environment)) {
            stage_doubt(step_arena(step), step->stage, CHANGES_PACKAGES,
                        installed->component.version.source,
                        "installs %s outside the Python environment that the container starts in",
                        installed->component.name);
            return;
        }
}

void step_starts_job(const Step *step) {
    Arena *arena = step_arena(step);
    RecipeImage *image = &step->stage->image;
    if (step->beside_job)
        return;
    Cited visible = setting_of(arena, step->stage, step->variables, "CUDA_VISIBLE_DEVICES");
    if (!recipe_charge(step->file,
                       step->variables.count * (COST_OF_WORD + step->variables.count / 8)))
        return;
    if (!step->jobs || !(*step->jobs)++) {
        image->visible = visible;
    } else if (visible.text != image->visible.text &&
               !str_equal(visible.text, image->visible.text)) {
        doubt_variable(arena, step->stage, "CUDA_VISIBLE_DEVICES", step_source(step),
                       "starts several programs, each with a value of its own");
        image->visible = (Cited){0};
    }
    weigh_variables(step);
    weigh_environment(step);
}

/* It runs in the job's container, at some time before or after the job has loaded its packages. */
static void check_health(Stage *stage) {
    size_t programs = 0;
    Step step = step_of(&stage->health_check.file, stage, 1);
    step.variables = stage->kept;
    step.jobs = &programs;
    step.conditional = step.beside_job = true;
    step_run_words(&step, stage->health_check.words);
}

void stage_start(const RecipeFile *file, Stage *stage) {
    Arena *arena = file->source->arena;
    const Invocation *first = stage->entrypoint.words.count ? &stage->entrypoint : &stage->command;
    size_t jobs = 0;
    Step step = step_of(first->words.count ? &first->file : file, stage, 1);
    step.variables = stage->kept;
    step.jobs = &jobs;
    Words words = {0};
    FOR_EACH (word, stage->entrypoint.words)
        VEC_PUSH(arena, words, *word);
    /* The two may stand in different files, so all is cited as the first one's. */
    int line = words.count ? words.items[0].line : 0;
    FOR_EACH (word, stage->command.words)
        VEC_PUSH(arena, words, (Word){word->text, line ? line : word->line});
    step_run_words(&step, words);
    if (!jobs)
        step_starts_job(&step);
    check_health(stage);
}
