/* The statements that a shell carries out by itself: assignments, conditions and activations. */
#include "base/path.h"
#include "collect/image/script_words.h"
#include "collect/image/shell.h"
#include "collect/python/settings.h"
#include "knowledge/startup.h"

#include <string.h>

enum { MOST_GAPS = 32, DEEPEST = 8, WORDS_A_FILE = 64 };

static const char needs_a_shell[] =
    "only running it could tell what that does, and nothing in an image is run";

void shell_state_gap(Shell *shell, const char *what) {
    Arena *arena = shell->collector->arena;
    Gaps *gaps = shell->collector->unchecked;
    if (!shell->trusted && (gaps->count < MOST_GAPS || !gaps_are_decisive(*gaps)))
        gaps_add(arena, gaps, str_format(arena, "%s in %s", what, shell->path), needs_a_shell);
}

static const char *name_of(const Shell *shell, const char *word) {
    return str_slice(shell->collector->arena, word, variable_name_length(word));
}

Variables shell_exported(const Shell *shell) {
    Variables result = {0};
    script_charge(shell->words_left, shell->values.count / 8);
    FOR_EACH (setting, shell->values)
        if (!is_opaque(*setting) && strlist_contains(shell->exported, name_of(shell, *setting)))
            VEC_PUSH(shell->collector->arena, result, *setting);
    return result;
}

/* A value that is not sure spoils those that are made from it. */
static void set(Shell *shell, const char *name, const char *value) {
    Arena *arena = shell->collector->arena;
    bool sure = !shell->uncertain && !is_opaque(value) && shell->values.count < MOST_VARIABLES;
    if (sure)
        shell->values = variables_with(arena, shell->values, name, value);
    else if (variable_decides(name) || str_equal(name, "PATH"))
        shell_state_gap(shell, str_format(arena, "the setting of %s", name));
    else if (shell->values.count >= MOST_VARIABLES)
        shell_state_gap(shell, "the later variables");
    else if (!shell->trusted)
        shell->values = variables_with(arena, shell->values, name, OPAQUE);
}

void shell_assign(Shell *shell, const char *word, bool export) {
    Arena *arena = shell->collector->arena;
    const char *name = name_of(shell, word), *rest = word + strlen(name);
    const char *before = variables_get(shell->values, name);
    if (*rest == '=')
        set(shell, name, rest + 1);
    else if (str_starts(rest, "+="))
        set(shell, name, str_format(arena, "%s%s", before ? before : "", rest + 2));
    else if (*rest || shell->exported.count > MOST_VARIABLES)
        shell_state_gap(shell, "a setting");
    if (export && *name && shell->exported.count <= MOST_VARIABLES &&
        !strlist_contains(shell->exported, name)) {
        VEC_DETACH(arena, shell->exported);
        VEC_PUSH(arena, shell->exported, name);
    }
}

bool shell_activate(Shell *shell, const char *name) {
    static const char *const homes[] = {"/*", "/*/*", "/home/*/*"};
    Arena *arena = shell->collector->arena;
    const char *prefix = strchr(name, '/') ? path_join(arena, shell->folder, name) : NULL;
    for (size_t i = 0; !prefix && i < ARRAY_COUNT(homes); i++) {
        StrList found =
            tree_glob(shell->collector->tree,
                      str_equal(name, "base") ? str_format(arena, "%s/condabin/..", homes[i])
                                              : str_format(arena, "%s/envs/%s", homes[i], name));
        prefix = found.count ? found.items[0] : NULL;
    }
    if (!prefix || !tree_is_directory(shell->collector->tree, prefix))
        return false;
    const char *path = variables_get(shell->values, "PATH");
    set(shell, "PATH",
        str_format(arena, "%s/bin:%s", path_normalize(arena, prefix), path ? path : ""));
    return true;
}

/* What activation sets besides PATH is stated with the environment. */
static void source(Shell *shell, StrList words, StrList arguments) {
    Arena *arena = shell->collector->arena;
    const char *path = path_join(arena, shell->folder, words.items[1]);
    if (is_one_of(path_name(path), "conda.sh mamba.sh"))
        return; /* these only define the command */
    if (!str_equal(path_name(path), "activate"))
        shell_read_file(shell, path, words.count > 2 ? words_from(words, 2) : arguments);
    else if (!shell_activate(shell, words.count > 2 ? words.items[2]
                                                    : path_parent(arena, path_parent(arena, path))))
        shell_state_gap(shell, "an activation");
}

static bool is_assignment(const char *word) {
    const char *rest = word + variable_name_length(word);
    return rest > word && (*rest == '=' || str_starts(rest, "+="));
}

static void set_options(Shell *shell, Script *script, StrList words) {
    static const char *unknown[] = {OPAQUE};
    for (size_t i = 1; i < words.count; i++) {
        const char *word = words.items[i];
        bool option = *word == '-' || *word == '+';
        if (str_equal(word, "allexport") || (*word == '-' && strchr(word, 'a')))
            shell_state_gap(shell, "`set -a`");
        else if (str_equal(word, "--") || (!option && !str_ends(words.items[i - 1], "o")))
            script->arguments = (StrList){unknown, 1, 1};
    }
    if (str_equal(words.items[0], "shift"))
        script->arguments = (StrList){unknown, 1, 1};
}

static void carry_out(Shell *shell, Script *script, StrList words) {
    Arena *arena = shell->collector->arena;
    const char *first = words.items[0], *second = words.count > 1 ? words.items[1] : "";
    size_t assignments = 0;
    while (assignments < words.count && is_assignment(words.items[assignments]))
        assignments++;
    if (assignments == words.count) {
        FOR_EACH (word, words)
            shell_assign(shell, *word, false);
    } else if (is_one_of(first, "export readonly local declare")) {
        for (size_t i = 1; i < words.count; i++)
            if (*words.items[i] != '-')
                shell_assign(shell, words.items[i], *first == 'e' || str_equal(second, "-x"));
        if (*first == 'e' && *second == '-')
            shell_state_gap(shell, "an option of `export`");
    } else if (str_equal(first, "unset")) {
        for (size_t i = 1; i < words.count; i++)
            set(shell, words.items[i], NULL);
    } else if (is_one_of(first, "set shift")) {
        set_options(shell, script, words);
    } else if (str_equal(first, "cd")) {
        shell->folder = shell->uncertain ? OPAQUE : path_join(arena, shell->folder, second);
    } else if (is_one_of(first, ". source") && *second) {
        source(shell, words, script->arguments);
    } else if (is_one_of(first, "conda mamba micromamba") && str_equal(second, "activate")) {
        if (!shell_activate(shell, words.count > 2 ? words.items[2] : "base"))
            shell_state_gap(shell, "an activation");
    } else if (!shell->trusted) {
        shell->start(*shell, words);
    }
}

/* Takes off the words that open and close conditions, loops and functions, and counts those. */
static StrList without_structure(Shell *shell, StrList words, int *blocks) {
    for (; words.count; words = words_from(words, 1)) {
        const char *first = words.items[0], *last = words.items[words.count - 1];
        bool named = words.count > 1 && str_equal(words.items[1], "()");
        if (is_one_of(first, "for case")) {
            ++*blocks;
            if (*first == 'f' && words.count > 1)
                set(shell, words.items[1], OPAQUE);
            return (StrList){0};
        }
        if (str_equal(last, "]]") && !is_one_of(first, "if elif while until"))
            return (StrList){0};
        if (is_one_of(first, "if while until {") || str_ends(first, "(){"))
            ++*blocks;
        else if (is_one_of(first, "fi done esac }"))
            *blocks -= *blocks > 0;
        else if (!is_one_of(first, "then elif else do ! function ()") && !named &&
                 !(str_ends(first, ")") && !is_assignment(first) && *first != '('))
            break;
        if (named || (*first != '(' && str_contains(first, "()")))
            VEC_PUSH(shell->collector->arena, shell->functions, name_of(shell, first));
    }
    return words;
}

void shell_read_text(Shell *shell, const char *text, StrList arguments) {
    Script script = {shell->collector->arena, text, arguments, shell->words_left};
    bool uncertain = shell->uncertain, ended = false;
    int blocks = 0;
    while (*script.at && *shell->words_left && !ended) {
        Statement statement = script_next(&script, shell->values);
        StrList words = without_structure(shell, statement.words, &blocks);
        shell->uncertain = uncertain || blocks || statement.guarded;
        FOR_EACH (output, statement.outputs)
            if (str_contains(*output, "-packages/") || str_starts(*output, "/etc/ld.so."))
                shell_state_gap(shell, "a change to the installed files");
        /* A function's statements were judged where it was defined. */
        if (!words.count || strlist_contains(shell->functions, words.items[0]))
            continue;
        carry_out(shell, &script, words);
        ended = !blocks && !statement.guarded &&
                (is_one_of(words.items[0], "exit return") ||
                 (str_equal(words.items[0], "exec") && words.count > 1));
    }
    shell->uncertain = uncertain;
    if (!*shell->words_left)
        shell_state_gap(shell, "the rest");
}

void shell_read_file(Shell *shell, const char *path, StrList arguments) {
    Collector *collector = shell->collector;
    const char *text = shell->depth < DEEPEST ? tree_text(collector->tree, path) : NULL;
    const char *outer = shell->path;
    bool trusted = shell->trusted;
    script_charge(shell->words_left, WORDS_A_FILE);
    if (!text) {
        shell_state_gap(shell, is_opaque(path) ? "a script" : path);
        return;
    }
    shell->path = path;
    shell->trusted |= startup_lists(collector->knowledge, "script", path);
    /* Apptainer's own add nothing but the folder that --nv fills. */
    if (shell->trusted && !str_starts(path, "/.singularity.d/"))
        state_settings_in(collector, path, needs_a_shell);
    shell->depth++;
    shell_read_text(shell, text, arguments);
    shell->depth--;
    shell->path = outer;
    shell->trusted = trusted;
}
