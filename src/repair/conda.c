#include "repair/conda.h"

#include "base/path.h"
#include "base/secrets.h"
#include "packaging/name.h"
#include "packaging/url.h"
#include "plan/arguments.h"
#include "repair/programs.h"

#include <jansson.h>
#include <string.h>

/* The same version may have other builds, and the user's channels may lack it. */
static void ask_for_same_builds(const Job *job, FixStep *step) {
    Arena *arena = job->arena;
    VEC_DETACH(arena, step->packages);
    VEC_DETACH(arena, step->how.channels);
    FOR_EACH (spec, step->packages) {
        const Installed *present =
            inventory_find(job->before, step_package_name(arena, step, *spec), true);
        const char *version = *spec + package_name_length(*spec);
        if (!present || !str_starts(present->release, version + strspn(version, "=")))
            continue;
        *spec = str_format(arena, "%s=%s", present->name,
                           str_replace(arena, present->release, "-", "="));
        const char *url = installed_origin(job->environment, present).url;
        if (url && url_has_scheme(url) && !str_contains(url, SECRET_MASK))
            strlist_add_unique(arena, &step->how.channels,
                               path_parent(arena, path_parent(arena, url)));
    }
}

static const char *run(const Job *job, const Task *task, const char *flags, const char *output) {
    Arena *arena = job->arena;
    FixStep step = task->step;
    step.python.prefix = job->environment->prefix;
    if (step.how.force)
        ask_for_same_builds(job, &step);
    StrList words = installer_arguments(arena, &step, true);
    words.items[0] = program_conda(job->environment);
    words_extend(arena, &words, str_words(arena, flags, " "));
    Variables variables = task->variables;
    if (version_known(step.how.assumed_cuda))
        variables =
            variables_with(arena, variables, "CONDA_OVERRIDE_CUDA", step.how.assumed_cuda.text);
    if (step.how.no_cache)
        variables = variables_with(arena, variables, "CONDA_PKGS_DIRS", job_path(job, "cache"));
    return job_run(job, words, variables, output);
}

static const char *member(const json_t *object, const char *key) {
    return json_string_value(json_object_get(object, key));
}

static void expect_removal(Job *job, const char *name) {
    const Installed *present = inventory_find(job->before, name, true);
    if (present)
        job_expect_removal(job, present);
}

static void expect_actions(Job *job, const json_t *actions) {
    json_t *item;
    size_t i;
    json_array_foreach(json_object_get(actions, "UNLINK"), i, item) {
        expect_removal(job, member(item, "name"));
    }
    json_array_foreach(json_object_get(actions, "LINK"), i, item) {
        const char *name = member(item, "name"), *version = member(item, "version"),
                   *build = member(item, "build_string");
        if (name && version && build)
            job_expect_install(job, str_copy(job->arena, name),
                               str_format(job->arena, "%s-%s", version, build), true);
    }
}

const char *conda_rehearse(Job *job, const Task *task) {
    /* Its scripts may write anywhere, and these two files are appended to. */
    StrList logs = str_words(job->arena, "conda-meta/history .messages.txt", " ");
    job->reach.everything = true;
    words_extend(job->arena, &job->reach.paths, logs);
    words_extend(job->arena, &job->reach.overwritten, logs);
    if (task->step.kind == FIX_REMOVE) {
        FOR_EACH (name, task->step.packages)
            expect_removal(job, *name);
        return NULL;
    }
    const char *path = job_path(job, "solution.json");
    const char *problem = run(job, task, "--dry-run --json", path);
    const char *text = tree_text(job->environment->tree, path);
    json_t *answer = text ? json_loads(text, JSON_DISABLE_EOF_CHECK, NULL) : NULL;
    expect_actions(job, json_object_get(answer, "actions"));
    bool solved = json_is_true(json_object_get(answer, "success"));
    json_decref(answer);
    if (!problem && solved)
        return NULL;
    /* Its reasons went into the file, and it words them better without --json. */
    problem = run(job, task, "--dry-run", NULL);
    return problem ? problem : "the installer did not say what it would change";
}

const char *conda_download(const Job *job, const Task *task) {
    return task->step.kind == FIX_INSTALL ? run(job, task, "--download-only", NULL) : NULL;
}

const char *conda_carry_out(const Job *job, const Task *task) {
    return run(job, task, "--offline", NULL);
}
