/* Which files cp, rm, tar, curl and their like change. */
#include "base/path.h"
#include "recipe/files.h"

#include <string.h>

void step_changes_files(const Step *step, const char *valued, bool deletes) {
    Words operands = step_operands(step, valued);
    bool tee = str_equal(path_name(step->words.items[0].text), "tee");
    FOR_EACH (operand, operands) {
        const char *path = step_path(step, operand->text);
        if (deletes)
            step_delete(step, path);
        else
            step_write(step, path, tee ? step->input : (Content){0},
                       tee && step_has_word(step, "-a --append"));
    }
}

void step_writes_output(const Step *step, const char *naming) {
    Arena *arena = step_arena(step);
    for (size_t i = 1; i < step->words.count; i++) {
        const char *text = step->words.items[i].text, *file = NULL;
        if (*text != '-' || !text[1])
            continue;
        if (matches_any(str_slice(arena, text, strcspn(text, "=")), naming))
            file = strchr(text, '=') ? str_after(text, "=") : words_text(step->words, i + 1);
        else if (matches_any(str_slice(arena, text, 2), naming))
            file = text + 2;
        if (file)
            step_write(step, step_path(step, file), (Content){0}, false);
    }
}

/* Whether everyone who could read and enter a folder still can, after chmod or setfacl. */
static bool mode_keeps_access(Arena *arena, const char *mode) {
    size_t length = strlen(mode);
    if (length >= 3 && strspn(mode, "01234567") == length)
        return strspn(mode + length - 3, "57") == 3;
    StrList clauses = str_words(arena, mode, ",");
    FOR_EACH (clause, clauses) {
        const char *change = *clause + strspn(*clause, "ugoa");
        bool adds = *change == '+' && !strpbrk(change, "-=");
        if (!adds && !matches_any(change, "-w -s -t =u =r*x =r*X *:r*x *:r*X"))
            return false;
    }
    return true;
}

void step_changes_access(const Step *step) {
    Words operands = step_operands(step, "");
    /* A mode such as -r looks like an option. */
    bool revokes = step_has_word(step, "-r -x -rx -rw -rwx --reference*");
    if (!revokes &&
        (!operands.count || mode_keeps_access(step_arena(step), operands.items[0].text)))
        return;
    operands = words_after(operands, !revokes);
    FOR_EACH (operand, operands)
        step_restrict(step, step_path(step, operand->text));
}

void step_link(const Step *step, const char *target, const char *path, bool replaces) {
    /* `python` for python3 is the same interpreter, and so is a name that was free. */
    bool same_python = !replaces || matches_any(path_name(target), "python3 pip3");
    if (step_place(step, path) != PLACE_PYTHON || !same_python)
        step_write(step, path, (Content){0}, false);
}

static void copy_one(const Step *step, const char *program, const char *source, const char *path) {
    const char *from = step_path(step, source), *in_context = step_context_path(step, from);
    if (str_equal(program, "ln")) {
        step_link(step, source, path, step_has_word(step, "-f* -sf* -snf -nsf --force"));
        return;
    }
    if (in_context && !step->conditional)
        step_copy_in(step, in_context, path);
    else
        step_write(step, path, step_read(step, from), false);
    if (str_equal(program, "mv"))
        step_delete(step, from);
}

void step_copies_files(const Step *step, const char *valued) {
    Arena *arena = step_arena(step);
    const char *program = path_name(step->words.items[0].text);
    const char *folder = step_option(step, "-t --target-directory");
    Words sources = step_operands(step, valued);
    bool into = folder || sources.count != 2;
    if (!folder)
        folder = sources.count > 1 ? sources.items[--sources.count].text : ".";
    const char *path = step_path(step, folder);
    Place place = step_place(step, path);
    into |= matches_any(folder, "*/ . */.") ||
            ((place == PLACE_ABOVE || place == PLACE_PROGRAMS) && !step_has_word(step, "-*T"));
    FOR_EACH (source, sources) {
        bool content = matches_any(source->text, "*/. .") ||
                       (str_equal(program, "rsync") && str_ends(source->text, "/"));
        const char *name = content ? "*" : path_name(step_path(step, source->text));
        if (content && step_context_path(step, step_path(step, source->text)))
            copy_one(step, program, source->text, path);
        else
            copy_one(step, program, source->text, into ? path_join(arena, path, name) : path);
    }
}

void step_downloads(const Step *step, const char *valued) {
    bool curl = str_equal(path_name(step->words.items[0].text), "curl");
    const char *name = NULL, *folder = step_option(step, "-P --directory-prefix --output-dir");
    for (size_t i = 1; i < step->words.count; i++) {
        const char *text = step->words.items[i].text;
        if (!str_starts(text, "--") && matches_any(text, curl ? "-*o" : "-*O"))
            name = words_text(step->words, i + 1);
        else if (matches_any(text, "-*O- -*o-") || (!curl && matches_any(text, "-O* -qO*")))
            name = strpbrk(text, "Oo") + 1;
    }
    name = name ? name : step_option(step, "--output --output-document");
    Words names = {0}, addresses = step_operands(step, valued);
    if (name)
        VEC_PUSH(step_arena(step), names, (Word){name});
    else if (!curl || step_has_word(step, "-*O* --remote-name*"))
        FOR_EACH (address, addresses)
            VEC_PUSH(step_arena(step), names, (Word){path_name(address->text)});
    FOR_EACH (each, names)
        if (!str_equal(each->text, "-"))
            step_write(step,
                       step_path(step, folder ? path_join(step_arena(step), folder, each->text)
                                              : each->text),
                       (Content){0}, false);
}

void step_unpacks(const Step *step, const char *folder_options) {
    const char *folder = step_option(step, folder_options), *mode = words_text(step->words, 1);
    bool packs = str_equal(path_name(step->words.items[0].text), "tar") &&
                 matches_any(mode, "c* -c* zc* -zc* t* -t* --create --list");
    if (!packs)
        step_fill(step, step_path(step, folder ? folder : "."));
}

void step_finds(const Step *step) {
    size_t action = words_find(step->words, "-delete -exec -execdir -ok");
    if (action == step->words.count)
        return;
    Words starts = words_after(step->words, 1), names = {0};
    starts.count = words_find(starts, "-* ( !");
    bool leftovers = !step_has_word(step, "! -not");
    for (size_t i = 1; i + 1 < action; i++)
        if (matches_any(step->words.items[i].text, "-name -iname")) {
            VEC_PUSH(step_arena(step), names, step->words.items[i + 1]);
            leftovers &= recipe_lists(step->file, "leftover", step->words.items[i + 1].text);
        }
    Words command = words_after(step->words, action + 1);
    command.count = words_find(command, "; +");
    bool deletes = str_equal(step->words.items[action].text, "-delete");
    if (leftovers && names.count && (deletes || str_equal(words_text(command, 0), "rm")))
        return;
    for (size_t i = 0; i < starts.count || !i; i++) {
        const char *found = str_format(step_arena(step), "%s/" UNKNOWN_MARK,
                                       starts.count ? starts.items[i].text : ".");
        Step inner = *step;
        Words words = {0};
        if (!recipe_charge(step->file, command.count * COST_OF_WORD))
            return;
        FOR_EACH (word, command)
            VEC_PUSH(step_arena(step), words,
                     (Word){str_replace(step_arena(step), word->text, "{}", found), word->line});
        inner.conditional = true;
        if (deletes)
            step_delete(step, step_path(step, found));
        else
            step_run_words(&inner, words);
    }
    if (words_find(words_after(step->words, action + 1), "-delete -exec -execdir -ok") <
        step->words.count - action - 1)
        step_run_unknown(step);
}
