/* Python's interpreter, its environments, and the subcommands of pip and uv. */
#include "base/path.h"
#include "recipe/files.h"
#include "recipe/pip.h"

#include <string.h>

const char *environment_name(Arena *arena, const char *folder) {
    const char *named = str_after(folder, "/envs/");
    if (named)
        return str_format(arena, "envs/%s", named);
    return !*folder || matches_any(folder, "/ /usr /usr/local */.local") ? NULL : folder;
}

static bool is_environment(const Step *step, const char *folder) {
    recipe_charge(step->file, step->stage->copies.count);
    FOR_EACH (copy, step->stage->copies)
        if (copy->foreign && str_equal(copy->to, folder))
            return true;
    return strlist_contains(step->stage->environments, folder) ||
           (recipe_lists(step->file, "environment", folder) && !str_ends(folder, "/.pyenv"));
}

const char *step_active_environment(const Step *step) {
    Arena *arena = step_arena(step);
    StrList folders = str_words(arena, variables_get(step->variables, "PATH"), ":");
    FOR_EACH (each, folders) {
        const char *folder = step_path(step, *each);
        if (str_ends(folder, "/bin") && is_environment(step, path_parent(arena, folder)))
            return environment_name(arena, path_parent(arena, folder));
    }
    return NULL;
}

const char *step_environment(const Step *step) {
    Arena *arena = step_arena(step);
    const char *program = step->words.items[0].text;
    if (!strchr(program, '/'))
        return step_active_environment(step);
    return environment_name(arena,
                            path_parent(arena, path_parent(arena, step_path(step, program))));
}

void step_activate(Step *step, const char *folder) {
    Arena *arena = step_arena(step);
    const char *path = variables_get(step->variables, "PATH");
    if (environment_name(arena, folder))
        step_make_environment(step, folder);
    assign_variable(arena, &step->variables,
                    str_format(arena, "PATH=%s/bin:%.1024s", folder, path ? path : ""));
}

void step_make_environment(const Step *step, const char *folder) {
    enum { MOST_ENVIRONMENTS = 32 };
    if (step->stage->environments.count < MOST_ENVIRONMENTS)
        strlist_add_unique(step_arena(step), &step->stage->environments, step_path(step, folder));
}

bool same_environment(const char *a, const char *b) {
    return a == b || str_equal(a, b);
}

void step_install(const Step *step, Installed installed) {
    const char *name = installed.component.name;
    const Installed *present = stage_component(step->stage, name);
    if (present && !same_environment(present->environment, installed.environment) &&
        !same_environment(installed.environment, step_active_environment(step)))
        stage_add_gap(step_arena(step), step->stage, name,
                      str_format(step_arena(step),
                                 "%s installs it a second time, and only that one is judged",
                                 step_source(step)));
    if (str_starts(installed.environment, "/"))
        step_make_environment(step, installed.environment);
    stage_install(step_arena(step), step->stage, installed);
}

static void make_environment(const Step *step, size_t verb) {
    Step maker = *step;
    maker.words = words_after(step->words, verb);
    const char *folder = words_text(step_operands(&maker, "-p --python --prompt"), 0);
    folder = step_path(step, folder ? folder : ".venv");
    if (step_has_word(step, "--clear"))
        step_delete(step, folder);
    step_make_environment(step, folder);
}

static bool imports_are_known(const Step *step, const char *code) {
    Arena *arena = step_arena(step);
    StrList statements = str_words(arena, code, ";:\n");
    FOR_EACH (statement, statements) {
        StrList words = str_words(arena, *statement, ", \t");
        size_t end = !words.count                          ? 0
                     : str_equal(words.items[0], "import") ? words.count
                                                           : 2 * str_equal(words.items[0], "from");
        for (size_t i = 1; i < end && i < words.count; i++) {
            const char *module = str_slice(arena, words.items[i], strcspn(words.items[i], "."));
            if (str_equal(module, "as"))
                i++;
            else if (!recipe_lists(step->file, "python-import", module))
                return false;
        }
    }
    return true;
}

/* Whether the code calls nothing but well-known functions that print or download. */
static bool code_is_harmless(const Step *step, const char *code) {
    if ((is_unknown(code) && !strchr(code, '(')) || !imports_are_known(step, code))
        return false;
    for (const char *at = code; *at; at++) {
        size_t length = variable_name_length(at);
        const char *after = at + length + strspn(at + length, " ");
        bool call = *at == ')' || *at == ']' ? at[1] == '(' : length && *after == '(';
        if (call &&
            (!recipe_charge(step->file, COST_OF_WORD) ||
             !recipe_lists(step->file, "python-call", str_slice(step_arena(step), at, length))))
            return false;
        at += length - (length > 0);
    }
    return true;
}

static void run_module(const Step *step, const char *module, size_t place) {
    Step inner = *step;
    inner.words = (Words){0};
    const char *folder = path_parent(step_arena(step), step->words.items[0].text);
    const char *program = strchr(step->words.items[0].text, '/')
                              ? path_join(step_arena(step), folder, module)
                              : module;
    VEC_PUSH(step_arena(step), inner.words, (Word){program, step->line});
    for (size_t i = place + 1; i < step->words.count; i++)
        VEC_PUSH(step_arena(step), inner.words, step->words.items[i]);
    if (matches_any(module, "venv virtualenv"))
        make_environment(step, place);
    else if (recipe_lists(step->file, "python-module", module))
        return;
    else if (matches_any(module, "pip uv poetry pipx pipenv jupyter spacy playwright"))
        step_run_words(&inner, inner.words);
    else
        step_run_unknown(&inner);
}

void step_python(const Step *step) {
    if (str_equal(path_name(step->words.items[0].text), "virtualenv")) {
        make_environment(step, 0);
        return;
    }
    size_t i = 1;
    const char *text = NULL;
    while (matches_any(text = words_text(step->words, i), "-*") &&
           !matches_any(text, "- -m* -c -Im -sm -Bm -um -uc -V --version"))
        i += matches_any(text, "-W -X") ? 2 : 1;
    const char *next = words_text(step->words, i + 1);
    const char *code = matches_any(text, "-c -uc")     ? next
                       : !text || str_equal(text, "-") ? step->input.word.text
                                                       : NULL;
    if (matches_any(text, "-m -Im -sm -Bm -um") && next) {
        run_module(step, next, i + 1);
    } else if (str_starts(text, "-m")) {
        run_module(step, text + 2, i);
    } else if (step->jobs && !str_ends(text, "setup.py")) {
        step_starts_job(step);
    } else if (!matches_any(text, "-V --version *get-pip.py") &&
               !(code && code_is_harmless(step, code)) &&
               words_find(step->feeder, "*/get-pip.py *install.python-poetry.org*") ==
                   step->feeder.count) {
        if (str_ends(text, "setup.py") && step_builds_extension(step))
            step_compiles(step, (Cited){"setup.py", step_source(step)});
        step_doubt(step, CHANGES_ANYTHING, "runs %s, which is not followed",
                   text && *text != '-' ? path_name(text) : "Python code");
    }
}

static void run_pip(const Step *step, bool uv) {
    Words operands = step_operands(step, "--python --log --proxy --timeout --default-timeout "
                                         "--retries --cache-dir --trusted-host --cert");
    const char *verb = words_text(operands, uv);
    Words arguments = {0};
    for (size_t i = 1, own = uv + 1U; i < step->words.count; i++)
        if (own && matches_any(step->words.items[i].text, own > 1 ? "pip" : verb))
            own--;
        else
            VEC_PUSH(step_arena(step), arguments, step->words.items[i]);
    step->stage->user_site |=
        str_equal(verb, "install") &&
        (step_has_word(step, "--user") || variables_get(step->variables, "PIP_USER"));
    if (str_equal(verb, "sync"))
        step_doubt(step, CHANGES_PACKAGES, "removes every package that its file does not list");
    if (matches_any(verb, "install sync"))
        pip_install(step, arguments, uv);
    else if (str_equal(verb, "uninstall"))
        pip_uninstall(step, arguments, uv);
    else if (str_equal(verb, "config"))
        pip_config(step, words_after(operands, 1));
    else if (verb && !recipe_lists(step->file, "pip-command", verb))
        step_doubt(step, CHANGES_PACKAGES, "runs pip %s, which is not followed", verb);
}

void step_pip(const Step *step) {
    run_pip(step, false);
}

void step_uv(const Step *step) {
    size_t verb = words_find(step->words, "pip venv");
    if (str_equal(words_text(step->words, verb), "venv"))
        make_environment(step, verb);
    else
        run_pip(step, true);
}
