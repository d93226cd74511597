/* What pip is asked for: by its configuration, its variables, its command line and the files that
 * these name, each of which outranks those before it. */
#include "base/path.h"
#include "packaging/pip_file.h"
#include "recipe/files.h"
#include "recipe/pip.h"

#include <string.h>

enum { DEEPEST_INCLUDE = 4 };

static void note_unread(PipRequest *request, const char *source, const char *reason) {
    if (!request->unread.text)
        request->unread = (Cited){reason, source};
}

static void add_wanted(PipRequest *request, const char *text, const char *source) {
    Arena *arena = request->arena;
    Wanted wanted = {.source = source, .open = is_unknown(text) || str_contains(text, "${")};
    const char *problem = dependency_parse_pip(arena, text, &wanted.dependency);
    bool named = wanted.dependency.name && strcspn(text, "=<>~") < strcspn(text, UNKNOWN_MARK "$");
    if (wanted.open ? !named : problem != NULL) {
        note_unread(request, source,
                    is_unknown(text) ? unknown_reason(arena, text)
                                     : "has a requirement that could not be read");
        return;
    }
    MarkerEnvironment place = marker_environment(
        false, request->step->stage->other_processor ? UNKNOWN : NO, (Version){0});
    Truth holds = marker_evaluate(arena, wanted.dependency.marker, &place);
    wanted.marked = holds != YES;
    if (!wanted.dependency.name)
        wanted.dependency.name = "";
    if (holds != NO && recipe_charge(request->step->file, COST_OF_WORD))
        VEC_PUSH(arena, request->wanted, wanted);
}

/* Of several further indexes, one with builds of torch is the one that matters. */
static void add_extra_index(PipRequest *request, const char *index) {
    if (!matches_any(request->extra_index, "*/cu* */cpu* */rocm* *" UNKNOWN_MARK "*"))
        request->extra_index = index;
}

static void read_file(PipRequest *request, const char *path, const char *source, bool constrains,
                      int depth) {
    Arena *arena = request->arena;
    bool from_input = matches_any(path, "/dev/stdin */-");
    Content content = from_input ? request->step->input : step_read(request->step, path);
    if (!content.word.text || depth > DEEPEST_INCLUDE ||
        !recipe_charge(&content.file, strlen(content.word.text))) {
        note_unread(request, source,
                    str_format(arena, "reads %s, whose text is not known from beside the recipe",
                               str_slice(arena, path_name(path), strcspn(path_name(path), "*"))));
        return;
    }
    PipFile file = {content.word.text, request->step->variables};
    for (PipLine line; pip_file_next(arena, &file, &line);) {
        const char *cited = recipe_line(&content.file, content.word.line + (int)line.number - 1);
        if (line.problem)
            note_unread(request, cited, "has options that could not be read");
        else if (line.requirement && !constrains)
            add_wanted(request, line.requirement, cited);
        else if (matches_any(line.requirement, "torch*+* torch*@* *.whl*"))
            note_unread(request, cited, "is a constraint that chooses a build");
        FOR_EACH (option, line.options) {
            const char *value = line.unset ? UNKNOWN_MARK : option->value;
            if (option->kind == PIP_INCLUDE || option->kind == PIP_CONSTRAINTS)
                read_file(
                    request,
                    step_path(request->step, path_join(arena, path_parent(arena, path), value)),
                    cited, option->kind == PIP_CONSTRAINTS, depth + 1);
            else if (option->kind == PIP_INDEX || option->kind == PIP_NO_INDEX)
                request->index = value ? value : "none";
            else if (option->kind == PIP_EXTRA_INDEX || option->kind == PIP_FIND_LINKS)
                add_extra_index(request, value);
        }
    }
}

#define VALUED_OPTIONS                                                                             \
    "-r --requirement --requirements -c --constraint --constraints -e --editable -i --index-url "  \
    "--default-index --index --torch-backend --extra-index-url -f --find-links -t --target "       \
    "--prefix --root -p --python --upgrade-strategy"

static void choose_environment(PipRequest *request, const char *option, const char *value) {
    const Step *step = request->step;
    const char *folder = step_path(step, value);
    if (matches_any(option, "-p --python")) {
        if (!strchr(value, '/'))
            return;
        if (str_contains(folder, "/bin/"))
            folder = path_parent(request->arena, path_parent(request->arena, folder));
    }
    request->environment = environment_name(request->arena, folder);
}

static void apply_value(PipRequest *request, const char *option, const char *value,
                        const char *source) {
    if (matches_any(option, "-r --requirement* -c --constraint*"))
        read_file(request, step_path(request->step, value), source,
                  matches_any(option, "-c --constraint*"), 0);
    else if (matches_any(option, "-e --editable"))
        add_wanted(request,
                   strpbrk(value, "/.") ? value : str_format(request->arena, "./%s", value),
                   source);
    else if (matches_any(option, "-i --index-url --default-index --index --torch-backend"))
        request->index = value;
    else if (matches_any(option, "--extra-index-url -f --find-links"))
        add_extra_index(request, value);
    else if (str_equal(option, "--upgrade-strategy"))
        request->reinstall |= str_equal(value, "eager");
    else
        choose_environment(request, option, value);
}

/* False where the flag is none that changes what is installed. */
static bool apply_flag(PipRequest *request, const char *flag) {
    if (matches_any(flag, "-U --upgrade"))
        request->upgrade = true;
    else if (matches_any(flag, "-I --ignore-installed --force-reinstall --force --reinstall"))
        request->upgrade = request->reinstall = true;
    else if (matches_any(flag, "--no-deps --no-dependencies"))
        request->no_dependencies = true;
    else if (str_equal(flag, "--dry-run"))
        request->dry_run = true;
    else if (str_equal(flag, "--no-index"))
        request->index = "none";
    else
        return false;
    return true;
}

/* `name` is an option's long name, as a configuration file or a variable has it. */
static void apply_setting(PipRequest *request, const char *name, const char *value) {
    const char *option = str_format(request->arena, "--%s", name);
    StrList values = str_words(request->arena, value, " \t\n");
    if (matches_any(option, VALUED_OPTIONS)) {
        FOR_EACH (each, values)
            apply_value(request, option, *each, step_source(request->step));
    } else if (matches_any(str_lower(request->arena, value), "1 y yes t true on")) {
        apply_flag(request, option);
    }
}

/* uv also takes its settings from the project that it is run in. */
static bool uv_has_configuration(const Step *step) {
    return step->stage->uv_configured || variables_get(step->variables, "UV_CONFIG_FILE") ||
           step_read(step, step_path(step, "uv.toml")).word.text ||
           matches_any(step_read(step, step_path(step, "pyproject.toml")).word.text,
                       "*[tool.uv*index*");
}

static Variables configured_settings(const Step *step) {
    const char *name = variables_get(step->variables, "PIP_CONFIG_FILE");
    Variables usual = step->stage->pip_settings;
    if (!name || !*name)
        return usual;
    if (str_equal(name, "/dev/null"))
        return (Variables){0};
    pip_configure(step, step_read(step, step_path(step, name)).word.text);
    Variables settings = step->stage->pip_settings;
    step->stage->pip_settings = usual;
    return settings;
}

static void read_settings(PipRequest *request, bool uv) {
    Arena *arena = request->arena;
    const Step *step = request->step;
    if (uv && uv_has_configuration(step))
        request->index = UNKNOWN_MARK;
    Variables settings = uv ? (Variables){0} : configured_settings(step);
    FOR_EACH (variable, step->variables) {
        const char *name = str_after(*variable, uv ? "UV_" : "PIP_");
        if (!str_starts(*variable, uv ? "UV_" : "PIP_") || !*str_after(name, "="))
            continue;
        const char *key = str_lower(arena, str_slice(arena, name, strcspn(name, "=")));
        key = str_replace(arena, key, "_", "-");
        if (uv || !matches_any(key, "index default-index torch-backend"))
            settings = variables_with(arena, settings, key, str_after(name, "="));
    }
    FOR_EACH (setting, settings)
        apply_setting(request, str_slice(arena, *setting, strcspn(*setting, "=")),
                      str_after(*setting, "="));
}

/* Returns whether the option took the value, which is NULL at the end of the command. */
static bool apply_option(PipRequest *request, const char *option, const char *value,
                         const char *source) {
    const RecipeFile *file = request->step->file;
    if (matches_any(option, VALUED_OPTIONS)) {
        apply_value(request, option, value ? value : UNKNOWN_MARK, source);
        return true;
    }
    if (recipe_lists(file, "pip-option", option))
        return true;
    if (!apply_flag(request, option) && !recipe_lists(file, "pip-flag", option))
        note_unread(request, source,
                    str_format(request->arena, "gives pip %s, whose effect is not known", option));
    return false;
}

static void read_arguments(PipRequest *request, Words words) {
    Arena *arena = request->arena;
    for (size_t i = 0; i < words.count; i++) {
        const char *text = words.items[i].text, *next = words_text(words, i + 1);
        const char *source = recipe_line(request->step->file, words.items[i].line);
        if (*text != '-') {
            add_wanted(request, text, source);
        } else if (text[1] == '-') {
            const char *joined = str_after(text, "=");
            i += apply_option(request, str_slice(arena, text, strcspn(text, "=")),
                              joined ? joined : next, source) &&
                 !joined;
        } else {
            bool took = false;
            for (text++; *text && !took && recipe_charge(request->step->file, COST_OF_WORD); text++)
                took = apply_option(request, str_format(arena, "-%c", *text),
                                    text[1] ? text + 1 : next, source);
            i += took && !*text;
        }
    }
}

PipRequest pip_request(const Step *step, Words arguments, bool uv) {
    PipRequest request = {step, step_arena(step)};
    const char *virtual = variables_get(step->variables, "VIRTUAL_ENV");
    const char *beside = step_path(step, ".venv");
    request.environment = uv ? step_active_environment(step) : step_environment(step);
    if (uv && !step_has_word(step, "--system") && virtual && *virtual)
        request.environment = environment_name(request.arena, step_path(step, virtual));
    else if (uv && !step_has_word(step, "--system") &&
             strlist_contains(step->stage->environments, beside))
        request.environment = beside;
    read_settings(&request, uv);
    read_arguments(&request, arguments);
    /* uv's upgrade reaches the dependencies too. */
    request.reinstall |= uv && request.upgrade;
    return request;
}

void pip_weigh_setting(const Step *step, const char *name, const char *value) {
    if (stage_component(step->stage, "torch") &&
        matches_any(
            name,
            "*index-url find-links PIP_*INDEX_URL PIP_FIND_LINKS UV_*INDEX* UV_TORCH_BACKEND") &&
        matches_any(value, "cpu */cpu */cpu/* */rocm* */xpu*"))
        step_doubt(step, CHANGES_NO_FACT,
                   "chooses an index of builds without CUDA, from which any later install would "
                   "replace torch");
}

static void set(const Step *step, const char *name, const char *value) {
    Arena *arena = step_arena(step);
    Variables *settings = &step->stage->pip_settings;
    name = str_replace(arena, str_lower(arena, str_trim(arena, name)), "_", "-");
    pip_weigh_setting(step, name, value);
    if (recipe_charge(step->file, (settings->count + 1) * COST_OF_WORD))
        *settings = variables_with(arena, *settings, name, value);
}

void pip_config(const Step *step, Words operands) {
    const char *verb = words_text(operands, 0), *key = words_text(operands, 1);
    const char *value = str_equal(verb, "set") ? words_text(operands, 2) : NULL;
    if (matches_any(verb, "list get debug"))
        return;
    if (!matches_any(verb, "set unset") || !key || is_unknown(key))
        pip_configure(step, NULL);
    else if (matches_any(key, "global.* install.*"))
        set(step, str_after(key, "."), step->conditional ? UNKNOWN_MARK : value);
}

void pip_configure(const Step *step, const char *text) {
    Arena *arena = step_arena(step);
    if (!text || str_contains(text, "$")) {
        set(step, "index-url", UNKNOWN_MARK);
        return;
    }
    StrList lines = str_words(arena, text, "\n");
    const char *name = NULL, *value = "";
    bool applies = true;
    FOR_EACH (each, lines) {
        const char *line = str_trim(arena, *each);
        size_t length = strcspn(line, "=:");
        bool continues = name && (!line[length] || str_starts(line + length, "://"));
        if (*line == '[') {
            applies = matches_any(line, "[global] [install]");
            name = NULL;
        } else if (applies && !matches_any(line, "#* ;*") && (continues || line[length])) {
            name = continues ? name : str_slice(arena, line, length);
            value = continues ? str_format(arena, "%.2048s %s", value, line) : line + length + 1;
            set(step, name, str_trim(arena, value));
        }
    }
}
