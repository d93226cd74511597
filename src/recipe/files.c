#include "recipe/files.h"

#include "base/path.h"
#include "recipe/pip.h"

#include <string.h>

const char *step_path(const Step *step, const char *text) {
    Arena *arena = step_arena(step);
    if (matches_any(text, "~ ~/*"))
        text = str_format(arena, "/root%s", text + 1);
    if (matches_any(text, UNKNOWN_MARK "PWD " UNKNOWN_MARK "PWD/*"))
        text = str_format(arena, ".%s", text + strlen(UNKNOWN_MARK "PWD"));
    Buffer path = {arena};
    for (const char *at = text; *at; at++) {
        bool unknown = *at == *UNKNOWN_MARK;
        buffer_add_bytes(&path, unknown || strchr("?[{", *at) ? "*" : at, 1);
        if (unknown)
            at += variable_name_length(at + 1);
        else if (*at == '[' || *at == '{')
            at += strcspn(at, "]}") - !strpbrk(at, "]}");
    }
    const char *folder = *text == *UNKNOWN_MARK ? "/" : step->workdir;
    const char *whole = path_normalize(arena, path_join(arena, folder, buffer_text(&path)));
    recipe_charge(step->file, COST_OF_WORD + strlen(whole));
    return whole;
}

static Place listed_place(const Step *step, const char *path) {
    static const struct {
        const char *list;
        Place place;
    } lists[] = {
        {"place-pip", PLACE_PIP},           {"place-uv", PLACE_UV},
        {"place-harmless", PLACE_HARMLESS}, {"place-start-up", PLACE_START_UP},
        {"place-search", PLACE_SEARCH},     {"place-python", PLACE_PYTHON},
        {"place-packages", PLACE_PACKAGES}, {"place-libraries", PLACE_LIBRARIES},
        {"place-programs", PLACE_PROGRAMS}, {"place-above", PLACE_ABOVE},
    };
    for (size_t i = 0; i < ARRAY_COUNT(lists); i++)
        if (recipe_lists(step->file, lists[i].list, path))
            return lists[i].place;
    return PLACE_HARMLESS;
}

static Place place_of_name(const Step *step, const char *path) {
    FOR_EACH (folder, step->stage->environments) {
        if (path_within(*folder, path))
            return PLACE_ABOVE;
        if (path_within(path, *folder) && matches_any(path + strlen(*folder), "/lib* /pyvenv.cfg"))
            return PLACE_PACKAGES;
    }
    return listed_place(step, path);
}

/* A pattern is as weighty as the names that it could stand for. */
Place step_place(const Step *step, const char *path) {
    Arena *arena = step_arena(step);
    Place place = place_of_name(step, path);
    const char *star = strchr(path, '*');
    if (place || !star)
        return place;
    /* A path that starts with a value that is not known, as $SITE/a does, may be anywhere. */
    if (star == path + 1 && !recipe_lists(step->file, "place-harmless", path) &&
        !recipe_lists(step->file, "leftover", path_name(path)))
        return PLACE_ABOVE;
    const char *part = str_slice(arena, path, (size_t)(star - path) + strcspn(star, "/"));
    const char *folder = path_parent(arena, part), *rest = path + strlen(part);
    StrList names = str_words(arena,
                              str_contains(folder, "/lib")
                                  ? "python3.11 libcudnn.so libcudnn.so.9 libcublas.so.12"
                                  : "usr local lib cuda cuda-12.4 conda ld.so.conf.d",
                              " ");
    FOR_EACH (environment, step->stage->environments)
        if (!strchr(*environment, '*'))
            VEC_PUSH(arena, names, path_name(*environment));
    if (place_of_name(step, folder) != PLACE_ABOVE)
        return PLACE_HARMLESS;
    FOR_EACH (name, names)
        if (!place && str_matches(*name, path_name(part)) &&
            recipe_charge(step->file, strlen(path)))
            place =
                step_place(step, str_format(arena, "%s%s", path_join(arena, folder, *name), rest));
    return place;
}

/* The last step that may have put something at `path`. `*from` is where the context has it. */
static const Copied *origin_of(const Step *step, const char *path, const char **from) {
    Arena *arena = step_arena(step);
    Tree *tree = step->file->source->tree;
    recipe_charge(step->file, step->stage->copies.count);
    for (size_t i = step->stage->copies.count; i-- > 0;) {
        const Copied *copy = &step->stage->copies.items[i];
        if (!copy->from && (path_within(path, copy->to) || str_matches(path, copy->to)))
            return copy;
        if (!copy->from || !path_within(path, copy->to) ||
            !recipe_charge(step->file, COST_OF_WORD * 4))
            continue;
        const char *rest = path + strlen(copy->to), *found = NULL;
        rest += *rest == '/';
        if (!*rest)
            found = copy->from;
        else if (tree_is_directory(tree, copy->from))
            found = path_join(arena, copy->from, rest);
        else if (str_matches(rest, path_name(copy->from)))
            found = path_join(arena, path_parent(arena, copy->from), rest);
        if (found && tree_exists(tree, found)) {
            *from = path_normalize(arena, found);
            return copy;
        }
    }
    return NULL;
}

const char *step_context_path(const Step *step, const char *path) {
    const char *from = NULL;
    origin_of(step, path, &from);
    return from;
}

Content step_read(const Step *step, const char *path) {
    Content content = {*step->file, {.line = 1}};
    const char *from = NULL;
    const Copied *copy = origin_of(step, path, &from);
    FileInfo info;
    if (!from)
        return copy && str_equal(copy->to, path) ? copy->content : (Content){0};
    content.file.path = from;
    if (tree_stat(step->file->source->tree, from, &info) == 0 && info.size <= LARGEST_RECIPE)
        recipe_file_read(&content.file, &content.word.text);
    return content;
}

static void doubt_place(const Step *step, Place place, const char *path) {
    static const Changes changes[] = {
        [PLACE_PACKAGES] = CHANGES_PACKAGES, [PLACE_LIBRARIES] = CHANGES_CUDA,
        [PLACE_ABOVE] = CHANGES_ANYTHING,    [PLACE_PROGRAMS] = CHANGES_PACKAGES,
        [PLACE_PYTHON] = CHANGES_PACKAGES,   [PLACE_SEARCH] = CHANGES_CUDA,
        [PLACE_START_UP] = CHANGES_NO_FACT,
    };
    Stage *stage = step->stage;
    if (place == PLACE_PIP)
        pip_configure(step, NULL);
    else if (place == PLACE_UV)
        stage->uv_configured = true;
    else if (place &&
             (stage->installed.count || !(place == PLACE_PROGRAMS || place == PLACE_PYTHON)))
        step_doubt(step, changes[place], "changes %s", path);
}

/* Whether a shell that reads the text first would install or run anything differently. */
static bool start_up_matters(const Step *step, Content content) {
    Stage trial = stage_from_stage(step_arena(step), step->stage);
    trial.gaps.count = trial.installed.count = 0;
    Step shell = step_of(step->file, &trial, step->line);
    shell.depth = step->depth;
    recipe_charge(step->file, trial.copies.count * COST_OF_WORD);
    step_run_script(&shell, content);
    step_starts_job(&shell);
    bool matters = trial.gaps.count || trial.installed.count;
    FOR_EACH (variable, shell.variables)
        matters |= matches_any(*variable, "CUDA_VISIBLE_DEVICES=* PIP_* UV_*") &&
                   !strlist_contains(step->stage->variables, *variable);
    return matters;
}

void step_write(const Step *step, const char *path, Content content, bool appends) {
    Arena *arena = step_arena(step);
    if (str_starts(path, "/dev/"))
        return;
    Place place = step_place(step, path);
    const char *text = content.word.text;
    /* A definition's reader takes that one as a script. */
    bool read_later = str_ends(path, "/91-environment.sh") && !step->conditional;
    bool fine =
        text && (read_later || (place == PLACE_START_UP && !start_up_matters(step, content)) ||
                 (place == PLACE_SEARCH && !str_ends(path, ".preload") &&
                  folders_are_usual(step, str_words(arena, text, "\n"))));
    const char *from = NULL;
    if (text && appends && origin_of(step, path, &from)) {
        /* The lines of two files cannot be told apart, so the earlier text is cited for both. */
        content = step_read(step, path);
        if (content.word.text && recipe_charge(step->file, strlen(content.word.text)))
            content.word.text = str_format(arena, "%s\n%s", content.word.text, text);
    } else if (appends && place != PLACE_PIP && !read_later) {
        content.word.text = NULL; /* a clone or an archive may have begun the file */
    }
    if (step->conditional)
        content.word.text = NULL;
    if (place == PLACE_PIP)
        pip_configure(step, content.word.text);
    else if (!fine)
        doubt_place(step, place, path);
    VEC_PUSH(arena, step->stage->copies, (Copied){NULL, path, content});
}

void step_delete(const Step *step, const char *path) {
    Place place = step_place(step, path);
    bool nothing_to_lose = place == PLACE_PACKAGES && !step->stage->installed.count;
    if (place == PLACE_PIP && !step->conditional)
        step->stage->pip_settings = (Variables){0};
    else if (!nothing_to_lose && place != PLACE_START_UP &&
             !recipe_lists(step->file, "leftover", path_name(path)))
        doubt_place(step, place, path);
    VEC_PUSH(step_arena(step), step->stage->copies, (Copied){.to = path});
}

void step_fill(const Step *step, const char *folder) {
    doubt_place(step, step_place(step, folder), folder);
}

void step_restrict(const Step *step, const char *path) {
    Place place = step_place(step, path);
    if (place != PLACE_SEARCH && place != PLACE_PIP && place != PLACE_UV && place != PLACE_START_UP)
        doubt_place(step, place, path);
}

/* Goes down only as far as a folder holds something that matters. */
static void weigh_context(const Step *step, const char *from, const char *path, int depth) {
    enum { DEEPEST = 8 };
    Arena *arena = step_arena(step);
    Tree *tree = step->file->source->tree;
    Place place = step_place(step, path);
    bool above =
        place == PLACE_ABOVE || place == PLACE_PROGRAMS || matches_any(path, "*/pip */.pip");
    StrList names = {0};
    if (above && depth < DEEPEST && tree_list(tree, from, &names) == 0) {
        FOR_EACH (name, names)
            if (recipe_charge(step->file, COST_OF_WORD))
                weigh_context(step, path_join(arena, from, *name), path_join(arena, path, *name),
                              depth + 1);
    } else if (place) {
        step_write(step, path, step_read(step, path), false);
    }
}

void step_copy_in(const Step *step, const char *from, const char *path) {
    VEC_PUSH(step_arena(step), step->stage->copies, (Copied){from, path});
    weigh_context(step, from, path, 0);
}

/* Whether a copy of `path` holds all of the framework. */
static bool carries(const char *path, const Installed *installed) {
    const char *environment = installed->environment;
    if (!environment)
        return matches_any(path, "/ /usr /usr/local /usr/local/lib /usr/local/lib/python3* "
                                 "*/.local */.local/lib */.local/lib/python3*") &&
               !matches_any(path, "*-packages/*");
    if (*environment != '/')
        return matches_any(path, "*conda *conda3 *forge *forge3 */envs") ||
               str_ends(path, environment);
    return path_within(environment, path) ||
           (path_within(path, environment) && matches_any(path, "*-packages */lib"));
}

/* The environment that a framework is in, once `from` has been copied to `path`. */
static const char *moved_environment(Arena *arena, const char *environment, const char *from,
                                     const char *path) {
    if (environment && path_within(environment, from))
        return environment_name(
            arena,
            path_normalize(arena, str_format(arena, "%s/%s", path, environment + strlen(from))));
    if (str_equal(from, path))
        return environment;
    const char *library = strstr(path, "/lib/python");
    return environment_name(arena,
                            library ? str_slice(arena, path, (size_t)(library - path)) : path);
}

static void take_packages(const Step *step, const Stage *other, const char *from,
                          const char *path) {
    Arena *arena = step_arena(step);
    Stage *stage = step->stage;
    if (other->gaps.count && stage->installed.count)
        step_doubt(step, CHANGES_PACKAGES, "copies packages that are not known over %s", path);
    FOR_EACH (gap, other->gaps)
        stage_add_gap(arena, stage, gap->what, gap->why);
    FOR_EACH (each, other->installed) {
        Installed installed = *each;
        installed.environment = moved_environment(arena, each->environment, from, path);
        const Installed *present = stage_component(stage, each->component.name);
        if (!carries(from, each)) {
            if (matches_any(from, "*-packages/*"))
                step_doubt(step, CHANGES_PACKAGES, "copies a part of another stage's packages");
        } else if (present && same_environment(present->environment, installed.environment) &&
                   !(str_equal(present->component.release, each->component.release) &&
                     version_agrees(present->component.cuda.value, each->component.cuda.value))) {
            step_doubt(step, CHANGES_PACKAGES, "copies one %s over another", each->component.name);
        } else {
            step_install(step, installed);
            if (str_equal(each->component.name, "torch"))
                stage->companions = (StrList){other->companions.items, other->companions.count,
                                              other->companions.count};
        }
    }
    FOR_EACH (folder, other->environments)
        if (path_within(*folder, from))
            step_make_environment(step, str_format(arena, "%s/%s", path, *folder + strlen(from)));
    if (other->has_nvcc == UNKNOWN) /* conda may have put it among the packages */
        stage_lose_track(stage);
    stage->image.libraries_known &= other->image.libraries_known;
    stage->image.lost_component |= other->image.lost_component;
}

void step_copy_from(const Step *step, const Stage *other, const char *from, const char *path) {
    Arena *arena = step_arena(step);
    Stage *stage = step->stage;
    Place place = step_place(step, path);
    bool packages = place == PLACE_PACKAGES || place == PLACE_ABOVE;
    if (other) {
        FOR_EACH (compilation, other->image.compilations)
            stage_add_compilation(arena, stage, *compilation);
        FOR_EACH (folder, other->environments)
            packages |= path_within(*folder, from);
        FOR_EACH (installed, other->installed)
            packages |= carries(from, installed);
    }
    if (other && packages) {
        /* Such a folder holds the toolkit too, which is known only as long as it is the same. */
        bool same_cuda = str_equal(other->image.base.text, stage->image.base.text) ||
                         !version_known(other->image.cuda.value);
        if (matches_any(from, "/ /usr /usr/local /usr/lib*") && !(same_cuda && other->has_nvcc))
            step_doubt(step, CHANGES_CUDA, "copies another stage's CUDA over %s", path);
        take_packages(step, other, from, path);
    } else if (!other || place != PLACE_PROGRAMS) {
        doubt_place(step, place, path);
    }
    if (!other && !place && matches_any(from, "*env *-packages *conda *cuda*"))
        step_doubt(step, CHANGES_NO_FACT, "copies %s from an image that was not read", from);
    if (matches_any(from, "*cuda* *nvidia*"))
        stage_lose_track(stage);
    if (!packages || !other)
        VEC_PUSH(arena, stage->copies, (Copied){.to = path, .foreign = !other});
}

void step_mount(const Step *step, const char *from, const char *path) {
    Place place = step_place(step, path);
    bool hides = !matches_any(path, "/root /root/.config");
    if (place && hides)
        doubt_place(step, place, path);
    VEC_PUSH(step_arena(step), step->stage->copies, (Copied){.to = path});
    if (from)
        VEC_PUSH(step_arena(step), step->stage->copies, (Copied){from, path});
}
