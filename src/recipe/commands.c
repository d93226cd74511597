/* Sorts programs by what data/recipe_commands.tsv says that they do. */
#include "base/path.h"
#include "recipe/files.h"

#include <string.h>

void step_run_unknown(const Step *step) {
    const char *program = step->words.items[0].text;
    if (is_unknown(program))
        step_doubt(step, CHANGES_ANYTHING, "%s", unknown_reason(step_arena(step), program));
    else if (step->jobs)
        step_starts_job(step);
    else
        step_doubt(step, CHANGES_ANYTHING, "runs %s, which is not followed", path_name(program));
}

/* sudo, `su -` and `env -i` start their command without the caller's variables. */
static bool clears_variables(const char *program, Words options) {
    if (str_equal(program, "sudo"))
        return words_find(options, "-*E* --preserve-env*") == options.count;
    return words_find(options, str_equal(program, "env")            ? "-i - --ignore-environment"
                               : matches_any(program, "su runuser") ? "- -l -lc --login"
                                                                    : "") < options.count;
}

/* Runs the command that follows the wrapper's options and `operands` words of its own. `more` is
 * added to its words. */
static void run_wrapped(const Step *step, const char *valued, size_t operands, Words more) {
    Arena *arena = step_arena(step);
    const char *program = path_name(step->words.items[0].text);
    size_t next = 1;
    for (const char *text; (text = words_text(step->words, next)) && (*text == '-' || operands);) {
        operands -= *text != '-';
        next += matches_any(text, valued) ? 2 : 1;
    }
    Step inner = *step, wrapper = *step;
    wrapper.words.count = next < step->words.count ? next : step->words.count;
    if (clears_variables(program, wrapper.words))
        inner.variables = str_words(arena, "HOME=/root PATH=/usr/bin", " ");
    for (size_t i = 1; str_equal(program, "env") && i + 1 < wrapper.words.count; i++)
        if (matches_any(step->words.items[i].text, "-u --unset"))
            inner.variables =
                variables_with(arena, inner.variables, step->words.items[i + 1].text, NULL);
    if (matches_any(program, "conda mamba micromamba") && step_conda_folder(&wrapper))
        step_activate(&inner, step_conda_folder(&wrapper));
    Words words = {0}, own = words_after(step->words, next);
    FOR_EACH (word, own)
        VEC_PUSH(arena, words, *word);
    FOR_EACH (word, more)
        VEC_PUSH(arena, words, (Word){word->text, step->line});
    if (own.count && recipe_charge(step->file, words.count))
        step_run_words(&inner, words);
}

static void run_as_user(const Step *step, const char *valued) {
    Step inner = *step;
    const char *script = step_option(step, "-c -lc --command");
    if (clears_variables(path_name(step->words.items[0].text), step->words))
        inner.variables = str_words(step_arena(step), "HOME=/root PATH=/usr/bin", " ");
    if (step_has_word(step, "-u"))
        run_wrapped(step, valued, 0, (Words){0});
    else if (script)
        step_run_script(&inner, (Content){*step->file, {script, step->line}});
    else
        step_run_unknown(step);
}

static void run_xargs(const Step *step, const char *valued) {
    Arena *arena = step_arena(step);
    const char *list = step_option(step, "-a --arg-file");
    const char *text = (list ? step_read(step, step_path(step, list)) : step->input).word.text;
    bool finds_leftovers =
        str_equal(words_text(step->feeder, 0), "find") && step_has_word(step, "rm") &&
        recipe_lists(step->file, "leftover",
                     words_text(step->feeder, words_find(step->feeder, "-name") + 1));
    if (finds_leftovers)
        return;
    if (step_has_word(step, "-I* --replace*")) {
        step_run_unknown(step);
        return;
    }
    text = text && !strchr(text, '#') ? text : UNKNOWN_MARK;
    Words items = shell_words(arena, text, step->line, (Variables){0});
    if (recipe_charge(step->file, items.count * COST_OF_WORD))
        run_wrapped(step, valued, 0, items);
}

/* `uv run` first brings the project's environment up to date. */
static void run_in_project(const Step *step, const char *valued) {
    if (!step_has_word(step, "--no-sync --no-project") || step_has_word(step, "--with*"))
        step_doubt(step, CHANGES_PACKAGES, "runs %s, which installs what a project asks for",
                   path_name(step->words.items[0].text));
    run_wrapped(step, valued, 1, (Words){0});
}

static void set_alternative(const Step *step) {
    Words operands = step_operands(step, "");
    const char *target = words_text(operands, step_has_word(step, "--install") ? 2 : 1);
    const char *name = words_text(operands, 0);
    if (name && matches_any(path_name(name), "python* pip*"))
        step_link(step, target ? target : "",
                  path_join(step_arena(step), "/usr/bin", path_name(name)), true);
    else if (step_has_word(step, "*cuda* *cudnn*"))
        step_doubt(step, CHANGES_CUDA, "chooses among several CUDA versions");
}

static void run_compiler(const Step *step, const char *program) {
    const char *output = step_option(step, "-o");
    if (str_equal(program, "nvcc") || step_asks_for_cuda(step, NULL))
        step_compiles(step, (Cited){program, step_source(step)});
    if (output)
        step_write(step, step_path(step, output), (Content){0}, false);
}

static const Row *row_of(const Step *step, const char *program) {
    const Row *row = NULL;
    while ((row = recipe_row(step->file, "recipe_commands.tsv", program, row))) {
        const char *with = row_text(row, "with"), *verb = row_text(row, "verb");
        if ((!with || step_has_word(step, with)) &&
            (!verb || matches_any(words_text(step->words, 1), verb)))
            break;
    }
    return row;
}

static bool alias_is_harmless(const Step *step, const char *name, const char *value) {
    if (matches_any(name, "python pip") && str_equal(str_after(value, name), "3"))
        return str_starts(value, name) || str_starts(value, "/usr/bin/");
    Step aliased = *step;
    aliased.words = shell_words(step_arena(step), value, step->line, step->variables);
    const Row *hidden = row_of(step, name);
    return aliased.words.count && !strpbrk(value, ";&|<>`$\n" UNKNOWN_MARK) &&
           (!hidden || str_equal(row_text(hidden, "effect"), "none")) &&
           str_equal(row_text(row_of(&aliased, aliased.words.items[0].text), "effect"), "none");
}

/* Aliases are not expanded, so one may neither do anything nor hide a program that does. */
static void define_aliases(const Step *step) {
    FOR_EACH (word, step->words) {
        const char *name = str_slice(step_arena(step), word->text, strcspn(word->text, "="));
        const char *value = str_after(word->text, "=");
        if (value ? !alias_is_harmless(step, name, value) : is_unknown(name))
            step_doubt(step, CHANGES_ANYTHING, "makes %s an alias, which is not followed", name);
    }
}

static void set_trap(const Step *step) {
    Step later = *step;
    later.conditional = true;
    Words operands = step_operands(step, "");
    if (operands.count > 1 && !str_equal(operands.items[0].text, "-"))
        step_run_script(&later, (Content){*step->file, operands.items[0]});
}

/* False where the effect is none on files. */
static bool change_files(const Step *step, const char *effect, const char *options) {
    if (matches_any(effect, "deletes writes"))
        step_changes_files(step, options, str_equal(effect, "deletes"));
    else if (str_equal(effect, "copies"))
        step_copies_files(step, options);
    else if (str_equal(effect, "edits"))
        step_edits_files(step);
    else if (str_equal(effect, "downloads"))
        step_downloads(step, options);
    else if (str_equal(effect, "unpacks"))
        step_unpacks(step, options);
    else if (str_equal(effect, "outputs"))
        step_writes_output(step, options);
    else if (str_equal(effect, "permits"))
        step_changes_access(step);
    else if (str_equal(effect, "git"))
        step_git(step, options);
    else if (str_equal(effect, "finds"))
        step_finds(step);
    else
        return false;
    return true;
}

void step_run_program(const Step *step) {
    static const struct {
        const char *effect;
        void (*run)(const Step *);
    } readers[] = {
        {"shell", step_run_shell},
        {"python", step_python},
        {"pip", step_pip},
        {"uv", step_uv},
        {"conda", step_conda},
        {"system-installer", step_system_installer},
        {"alternatives", set_alternative},
        {"alias", define_aliases},
        {"trap", set_trap},
    };
    const char *name = step->words.items[0].text, *program = path_name(name);
    /* A program of the project's own may have any name. */
    bool own = strchr(name, '/') && !matches_any(name, "*bin/* */condabin/*");
    const Row *row = own || matches_any(program, "*.sh *.py") ? NULL : row_of(step, program);
    const char *effect = row_text(row, "effect"), *options = row_text(row, "options");
    for (size_t i = 0; i < ARRAY_COUNT(readers); i++)
        if (str_equal(effect, readers[i].effect)) {
            readers[i].run(step);
            return;
        }
    if (matches_any(effect, "compiles builds builds-system"))
        run_compiler(step, program);
    if (matches_any(effect, "none compiles") || change_files(step, effect, options))
        return;
    if (matches_any(effect, "wraps wraps-after-one"))
        run_wrapped(step, options, str_equal(effect, "wraps-after-one"), (Words){0});
    else if (str_equal(effect, "wraps-user"))
        run_as_user(step, options);
    else if (str_equal(effect, "wraps-input"))
        run_xargs(step, options);
    else if (str_equal(effect, "wraps-project"))
        run_in_project(step, options);
    else if (matches_any(effect, "system builds-system"))
        step_doubt(step, CHANGES_CUDA, "runs %s, which installs what is not known", program);
    else if (str_equal(effect, "project"))
        step_doubt(step, CHANGES_PACKAGES, "runs %s, which is not followed", program);
    else
        step_run_file(step);
}
