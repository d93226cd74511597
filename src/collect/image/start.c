/* From an image's first command to the Python that it ends up running. */
#include "collect/image/start.h"

#include "base/path.h"
#include "collect/image/script_words.h"
#include "collect/image/shell.h"
#include "collect/python/python.h"
#include "collect/python/settings.h"
#include "knowledge/startup.h"

#include <string.h>

enum { MOST_WORDS = 8192, DEEPEST = 16 };

static void shell_start(Shell shell, StrList words);

static bool is_listed(const Shell *shell, const char *kind, const char *word) {
    return startup_lists(shell->collector->knowledge, kind, path_name(word));
}

static void state_command(Shell *shell, const char *word) {
    Arena *arena = shell->collector->arena;
    shell_state_gap(shell, is_opaque(word) || strchr(word, ' ')
                               ? "a command"
                               : str_format(arena, "`%s`", path_name(word)));
}

/* The deciding variables that `after` sets otherwise than `before`, or lacks. */
static StrList changed_settings(Arena *arena, Variables before, Variables after) {
    const Variables both[] = {before, after};
    StrList names = {0};
    for (size_t i = 0; i < ARRAY_COUNT(both); i++)
        FOR_EACH (setting, both[i]) {
            const char *name = str_slice(arena, *setting, variable_name_length(*setting));
            if (variable_decides(name) && !strlist_contains(both[!i], *setting))
                strlist_add_unique(arena, &names, name);
        }
    return names;
}

/* The job starts here. Without an interpreter, it is whatever the image's user will ask for. */
static void launch(Shell *shell, const char *interpreter) {
    Arena *arena = shell->collector->arena;
    Launch *launch = shell->launch;
    Variables variables = shell_exported(shell);
    bool other_python =
        interpreter && launch->interpreter &&
        !str_equal(path_parent(arena, interpreter), path_parent(arena, launch->interpreter));
    if (launch->script &&
        (other_python || changed_settings(arena, launch->variables, variables).count))
        shell_state_gap(shell, "all but the last of the programs");
    *launch = (Launch){variables, interpreter ? interpreter : launch->interpreter, shell->path};
}

static void start_python(Shell *shell, const char *interpreter, StrList words) {
    for (size_t i = 0; i < words.count && i < 3; i++) {
        const char *word = words.items[i];
        bool hides_paths = i == 1 && is_one_of(word, "-I -S -E -s") &&
                           str_starts(path_name(words.items[0]), "python");
        if (hides_paths || is_listed(shell, "installer", word + 2 * str_starts(word, "-m")))
            state_command(shell, word);
    }
    launch(shell, interpreter);
}

static void read_bash_env(Shell *shell) {
    const char *path = variables_get(shell->values, "BASH_ENV");
    if (path && *path)
        state_settings_in(shell->collector, path, "bash reads that file first, by BASH_ENV");
}

static void start_shell(Shell *shell, StrList words) {
    bool has_text = false;
    size_t at = 1;
    for (; at < words.count && *words.items[at] == '-'; at++) {
        const char *letters = words.items[at] + 1;
        if (letters[strspn(letters, "ceuxo-")])
            state_command(shell, words.items[at]); /* a login shell reads the profiles */
        has_text |= *letters != '-' && strchr(letters, 'c');
        at += str_ends(letters, "o");
    }
    if (at >= words.count) {
        launch(shell, NULL);
        return;
    }
    read_bash_env(shell);
    if (has_text)
        shell_read_text(shell, words.items[at], words_from(words, at + 2));
    else
        shell_read_file(shell, path_join(shell->collector->arena, shell->folder, words.items[at]),
                        words_from(words, at + 1));
}

static void start_in_conda(Shell *shell, StrList words) {
    const char *name = "base";
    size_t at = 2;
    for (; at < words.count; at++)
        if (is_one_of(words.items[at], "-n --name -p --prefix") && at + 1 < words.count)
            name = words.items[++at];
        else if (!is_one_of(words.items[at], "--no-capture-output --live-stream"))
            break;
    if (!shell_activate(shell, name))
        shell_state_gap(shell, "an activation");
    shell_start(*shell, words_from(words, at));
}

/* NVIDIA's entry point sources its parts, and then runs its arguments. */
static void start_as_nvidia(Shell *shell, StrList words) {
    Collector *collector = shell->collector;
    StrList parts = tree_glob(collector->tree, "/opt/nvidia/entrypoint.d/*.sh");
    state_settings_in(collector, words.items[0], "NVIDIA's own script does not do that");
    read_bash_env(shell);
    FOR_EACH (part, parts)
        shell_read_file(shell, *part, (StrList){0});
    shell_start(*shell, words_from(words, 1));
}

static bool is_shell(const char *path) {
    return is_one_of(path_name(path), "sh bash dash ash");
}

/* The first line's words, as the kernel would put them before the file's name; else none. */
static StrList interpreter_line(Collector *collector, const char *path) {
    enum { LONGEST = 256 };
    char *start = NULL;
    if (tree_read(collector->tree, path, LONGEST, &start, NULL) || !str_starts(start, "#!"))
        return (StrList){0};
    start[strcspn(start, "\r\n")] = '\0';
    return str_words(collector->arena, start + 2, " \t");
}

static void start_file(Shell *shell, StrList words) {
    Collector collector = *shell->collector;
    Arena *arena = collector.arena;
    const char *name = words.items[0];
    collector.variables = shell->values;
    const char *path =
        strchr(name, '/')
            ? path_normalize(arena, path_join(arena, shell->folder, name))
            : tree_find_program(collector.tree, variables_get(shell->values, "PATH"), name);
    const char *python = path ? python_of_file(&collector, path) : NULL;
    StrList line = path && !python ? interpreter_line(&collector, path) : (StrList){0};
    if (python || (!path && is_one_of(name, "python python3"))) {
        start_python(shell, python, words);
    } else if (line.count) {
        VEC_PUSH(arena, line, path);
        for (size_t i = 1; i < words.count; i++)
            VEC_PUSH(arena, line, words.items[i]);
        shell_start(*shell, line);
    } else {
        state_command(shell, name);
    }
}

static void shell_start(Shell shell, StrList words) {
    shell.uncertain = false; /* if it starts at all, it starts like this */
    for (; words.count; words = words_from(words, 1)) {
        const char *word = words.items[0];
        if (*word != '=' && word[variable_name_length(word)] == '=')
            shell_assign(&shell, word, true);
        else if (str_equal(word, "command") && words.count > 1 && *words.items[1] == '-')
            return; /* it only looks the name up */
        else if (is_listed(&shell, "wrapper+1", word) && words.count > 1)
            words = words_from(words, 1);
        else if (!is_listed(&shell, "wrapper", word) && !is_one_of(word, "-- -g -s"))
            break;
    }
    const char *name = words.count ? words.items[0] : NULL;
    if (!name)
        launch(&shell, NULL);
    else if (is_listed(&shell, "command", name))
        return;
    else if (++shell.depth > DEEPEST || is_opaque(name))
        state_command(&shell, name);
    else if (is_shell(name))
        start_shell(&shell, words);
    else if (str_equal(name, "/opt/nvidia/nvidia_entrypoint.sh"))
        start_as_nvidia(&shell, words);
    else if (is_one_of(path_name(name), "conda mamba micromamba") && words.count > 1 &&
             str_equal(words.items[1], "run"))
        start_in_conda(&shell, words);
    else
        start_file(&shell, words);
}

static Shell first_shell(Collector *collector, Variables variables, size_t *words_left,
                         Launch *launch) {
    Shell shell = {shell_start,           collector, words_left, launch,
                   "the image's command", "/",       variables};
    *words_left = MOST_WORDS;
    FOR_EACH (setting, variables)
        VEC_PUSH(collector->arena, shell.exported,
                 str_slice(collector->arena, *setting, variable_name_length(*setting)));
    return shell;
}

Variables image_read_scripts(Collector *collector, Variables variables) {
    size_t words_left = 0;
    Shell shell = first_shell(collector, variables, &words_left, &(Launch){0});
    StrList scripts = tree_glob(collector->tree, "/.singularity.d/env/*.sh");
    shell.path = "/.singularity.d/env";
    for (size_t i = 0; i < scripts.count && words_left; i++)
        shell_read_file(&shell, scripts.items[i], (StrList){0});
    return shell_exported(&shell);
}

Launch image_follow_command(Collector *collector, const Pack *pack, Variables variables) {
    Arena *arena = collector->arena;
    Launch launch = {variables};
    if (!pack->command.count)
        return launch;
    size_t words_left = 0;
    Shell shell = first_shell(collector, variables, &words_left, &launch);
    shell.folder = pack->folder ? pack->folder : "/";
    if (variables.count < MOST_VARIABLES && pack->command.count < MOST_WORDS)
        shell_start(shell, pack->command);
    else
        shell_state_gap(&shell, "all");
    StrList changed =
        launch.script ? changed_settings(arena, variables, launch.variables) : (StrList){0};
    if (changed.count)
        gaps_add_aside(
            arena, collector->unchecked,
            str_format(arena, "other values of %s", str_enumerate(arena, changed)),
            str_format(arena, "%s overrides ENV, so a change belongs there", launch.script));
    return launch;
}
