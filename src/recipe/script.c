/* Scripts: what the shell itself does, and how it hands a command to a program. */
#include "base/path.h"
#include "recipe/files.h"

#include <string.h>

enum { DEEPEST_COMMAND = 24, DEEPEST_SUBSHELL = 8 };

static bool is_assignment(const char *text) {
    size_t length = variable_name_length(text);
    return length && (text[length] == '=' || str_starts(text + length, "+="));
}

static void assign(const Step *step, Variables *variables, Word word, bool certain) {
    size_t length = variable_name_length(word.text);
    if (!certain || word.text[length] != '=')
        word.text =
            unknown_assignment(step_arena(step), str_slice(step_arena(step), word.text, length));
    assign_at_line(step->file, variables, word);
}

static void unset(Step *shell, const Step *step) {
    Words names = step_operands(step, "");
    FOR_EACH (name, names) {
        if (step->conditional && variables_get(shell->variables, name->text))
            assign(step, &shell->variables, *name, false);
        else
            shell->variables = variables_with(step_arena(step), shell->variables, name->text, NULL);
    }
}

static void change_folder(Step *shell, const Step *step) {
    const char *folder = words_text(step_operands(step, ""), 0), *before = shell->workdir;
    bool back = str_equal(step->words.items[0].text, "popd") || str_equal(folder, "-");
    shell->workdir = back ? shell->previous_workdir : step_path(step, folder ? folder : "~");
    shell->previous_workdir = before;
}

static void doubt_script(const Step *step, const char *name) {
    step_doubt(step, CHANGES_ANYTHING, "runs a script, %s, which could not be read",
               path_name(name));
}

static void source(Step *shell, const Step *step) {
    const char *name = words_text(step->words, 1), *path = step_path(step, name ? name : "");
    Content script = step_read(step, path);
    if (matches_any(path, "*/activate")) {
        const char *environment = words_text(step->words, 2);
        step_activate(shell, environment ? conda_folder(step, environment)
                                         : path_parent(step_arena(step),
                                                       path_parent(step_arena(step), path)));
    } else if (script.word.text) {
        Step inner = *step;
        step_run_script(&inner, script);
        shell->variables = inner.variables;
        shell->workdir = inner.workdir;
    } else if (step_place(step, path) != PLACE_START_UP &&
               !recipe_lists(step->file, "sourced", path)) {
        doubt_script(step, path);
    }
}

/* False where the command is not one that changes the shell itself. */
static bool run_builtin(Step *shell, const Step *step) {
    const char *name = step->words.items[0].text;
    Words rest = words_after(step->words, 1);
    if (matches_any(name, "export declare local readonly typeset")) {
        FOR_EACH (word, rest)
            if (is_assignment(word->text))
                assign(step, &shell->variables, *word, !step->conditional);
            else if (is_unknown(word->text))
                step_doubt(step, CHANGES_NO_FACT, "%s",
                           unknown_reason(step_arena(step), word->text));
    } else if (matches_any(name, "for read")) {
        rest.count = words_find(rest, "in");
        FOR_EACH (word, rest)
            if (variable_name_length(word->text))
                assign(step, &shell->variables, *word, false);
    } else if (str_equal(name, "unset")) {
        unset(shell, step);
    } else if (matches_any(name, "cd pushd popd")) {
        change_folder(shell, step);
    } else if (matches_any(name, "source .")) {
        source(shell, step);
    } else if (str_equal(name, "eval")) {
        Step inner = *step;
        step_run_script(&inner,
                        (Content){*step->file, {words_join(step_arena(step), rest), step->line}});
        shell->variables = inner.variables;
    } else if (matches_any(path_name(name), "conda mamba micromamba") &&
               str_equal(words_text(rest, 0), "activate")) {
        step_activate(shell, conda_folder(step, rest.count > 1 ? rest.items[1].text : "base"));
    } else {
        return false;
    }
    return true;
}

void step_run_words(Step *shell, Words words) {
    Step step = *shell;
    if (!words.count)
        return;
    step.line = words.items[0].line;
    for (; words.count && is_assignment(words.items[0].text); words = words_after(words, 1))
        assign(&step, &step.variables, words.items[0], !step.conditional || words.count > 1);
    step.words = (Words){0};
    FOR_EACH (word, words) {
        if (!str_equal(word->text, "$@") && !str_equal(word->text, "$*"))
            VEC_PUSH(step_arena(&step), step.words, *word);
        else if (recipe_charge(step.file, step.arguments.count * COST_OF_WORD))
            FOR_EACH (argument, step.arguments)
                VEC_PUSH(step_arena(&step), step.words, (Word){argument->text, word->line});
    }
    if (!step.words.count)
        shell->variables = step.variables;
    else if (++step.depth > DEEPEST_COMMAND)
        step_doubt(&step, CHANGES_ANYTHING, "nests commands too deeply to be followed");
    else if (recipe_charge(step.file, COST_OF_WORD) && !run_builtin(shell, &step))
        step_run_program(&step);
}

static const char *printed_text(Arena *arena, Words words) {
    const char *program = words.items[0].text;
    words = words_after(words, 1);
    while (matches_any(words_text(words, 0), "-e -n -en -ne"))
        words = words_after(words, 1);
    const char *text = words_join(arena, words);
    if (str_equal(program, "printf") && str_contains(text, "%")) {
        if (!str_equal(words.items[0].text, "%s\\n"))
            return NULL;
        Buffer lines = {arena};
        for (size_t i = 1; i < words.count; i++)
            buffer_format(&lines, "%s\n", words.items[i].text);
        text = buffer_text(&lines);
    }
    return str_replace(arena, text, "\\n", "\n");
}

/* What the step's command writes, where that is known. */
static Content output_of(const Step *step, Words words) {
    const char *program = words_text(words, 0);
    if (matches_any(program, "echo printf"))
        return (Content){*step->file, {printed_text(step_arena(step), words), step->line}};
    if (!str_equal(program, "cat") || words.count > 2)
        return (Content){0};
    return words.count == 1 ? step->input : step_read(step, step_path(step, words.items[1].text));
}

/* Returns what the command writes. `piped` and `feeder` are those of the command before it. */
static Content run_command(Step *shell, const ShellCommand *command, Content piped, Words feeder) {
    Step step = *shell;
    step.conditional |= command->conditional;
    FOR_EACH (script, command->substitutions) {
        Step inner = step;
        step_run_script(&inner, (Content){*step.file, *script});
    }
    if (command->words.count || command->outputs.count)
        step.line = (command->words.count ? command->words : command->outputs).items[0].line;
    step.feeder = command->piped ? feeder : (Words){0};
    step.input = command->here.text    ? (Content){*step.file, command->here}
                 : command->input.text ? step_read(&step, step_path(&step, command->input.text))
                 : command->piped      ? piped
                                       : (Content){0};
    /* eval "$(conda shell.bash hook)" only defines the conda function. */
    bool hook =
        str_equal(words_text(command->words, 0), "eval") &&
        matches_any(words_text(command->substitutions, 0), "*conda*shell*hook* *mamba*shell*hook*");
    if (!hook)
        step_run_words(&step, command->words);
    Content output = output_of(&step, command->words);
    FOR_EACH (file, command->outputs)
        step_write(&step, step_path(&step, file->text), output, command->appends);
    shell->variables = step.variables;
    shell->workdir = step.workdir;
    shell->previous_workdir = step.previous_workdir;
    return output;
}

void step_run_script(Step *shell, Content script) {
    Step outer[DEEPEST_SUBSHELL], step = *shell;
    step.file = &script.file;
    if (++step.depth > DEEPEST_COMMAND) {
        step_doubt(shell, CHANGES_ANYTHING, "nests commands too deeply to be followed");
        return;
    }
    Shell reader = {step_arena(shell), script.word.text, script.word.line};
    Content output = {0};
    Words feeder = {0};
    int level = 0;
    bool affordable = recipe_charge(shell->file, strlen(script.word.text));
    for (ShellCommand command; affordable && shell_next(&reader, step.variables, &command);) {
        while (level > 0 && level > command.subshells)
            step = outer[--level];
        while (level < command.subshells && level < DEEPEST_SUBSHELL)
            outer[level++] = step;
        affordable = recipe_charge(shell->file,
                                   command.words.count * (COST_OF_WORD + step.variables.count / 8));
        output = run_command(&step, &command, output, feeder);
        feeder = command.words;
        while (level > 0 && level > reader.subshells)
            step = outer[--level];
    }
    shell->variables = step.variables;
    shell->workdir = step.workdir;
}

static bool is_shell_script(Arena *arena, const char *text) {
    const char *first = str_slice(arena, text, strcspn(text, "\n"));
    return !str_starts(first, "#!") || matches_any(first, "*/sh* *bash* *dash* *zsh* *env*sh");
}

static bool is_installer(const Step *step, Words words) {
    FOR_EACH (word, words)
        if (recipe_lists(step->file, "installer", word->text))
            return true;
    return false;
}

/* NVIDIA's installers. That of the toolkit holds the driver too, unless told otherwise. */
static void run_nvidia_installer(const Step *step, const char *name) {
    bool of_driver = str_starts(name, "NVIDIA-Linux");
    if (of_driver ? !step_has_word(step, "-x --extract-only") : step_has_word(step, "--driver"))
        if (!step->conditional)
            step->stage->image.driver = (Cited){name, step_source(step)};
    if (!of_driver || step->conditional)
        step_doubt(step, CHANGES_CUDA, "runs the installer %s", name);
}

/* `words` are the script's name and its arguments. */
static void run_script_file(const Step *step, Words words) {
    const char *name = words.items[0].text;
    Step inner = *step;
    inner.arguments = words_after(words, 1);
    if (matches_any(path_name(name), "NVIDIA-Linux*.run cuda*.run")) {
        run_nvidia_installer(step, path_name(name));
        return;
    }
    Content script = step_read(step, step_path(step, name));
    if (!script.word.text && !strchr(name, '/'))
        script = step_read(step, path_join(step_arena(step), "/usr/local/bin", name));
    if (script.word.text && is_shell_script(step_arena(step), script.word.text))
        step_run_script(&inner, script);
    else if (script.word.text)
        step_run_unknown(step);
    else if (!is_installer(step, (Words){words.items, 1}))
        doubt_script(step, name);
}

void step_run_file(const Step *step) {
    const char *name = step->words.items[0].text;
    if (matches_any(name, "*.sh *.bash *.run *entrypoint") ||
        step_read(step, strchr(name, '/') ? step_path(step, name)
                                          : path_join(step_arena(step), "/usr/local/bin", name))
            .word.text)
        run_script_file(step, step->words);
    else
        step_run_unknown(step);
}

void step_run_shell(const Step *step) {
    Step inner = *step;
    Words rest = words_after(step->words, 1);
    bool inline_script = false, from_input = false;
    for (const char *text; matches_any(text = words_text(rest, 0), "-* +*");) {
        inline_script |= text[1] != '-' && strchr(text, 'c');
        from_input |= str_equal(text, "-s");
        rest = words_after(rest, matches_any(text, "-*o +o -O --rcfile") ? 2 : 1);
    }
    inner.arguments = words_after(rest, 2);
    if (inline_script && rest.count) {
        step_run_script(&inner, (Content){*step->file, rest.items[0]});
    } else if (rest.count && !from_input) {
        run_script_file(step, rest);
    } else if (step->input.word.text && is_shell_script(step_arena(step), step->input.word.text)) {
        step_run_script(&inner, step->input);
    } else if (step->jobs && !step->feeder.count) {
        step_starts_job(step);
    } else if (!is_installer(step, step->feeder)) {
        step_doubt(step, CHANGES_ANYTHING, "hands the shell a script that could not be read");
    }
}
