/* sed, whose script may run a command or write a file. `perl -pi` is read as far as it substitutes.
 */
#include "recipe/files.h"

#include <string.h>

/* Moves past the next delimiter that has no backslash. NULL where there is none. */
static const char *past_delimiter(const char *at, char delimiter) {
    for (; at && *at; at += *at == '\\' && at[1] ? 2 : 1)
        if (*at == delimiter)
            return at + 1;
    return NULL;
}

/* Moves past one address or command. NULL where it may do more than change the text. */
static const char *past_command(const char *at) {
    if (strchr(" \t\n;{}!,$~+0123456789IMdDgGhHlnNpPqQxz=", *at))
        return at + 1;
    if (*at == '/')
        return past_delimiter(at + 1, '/');
    if (*at == '\\' && at[1])
        return past_delimiter(at + 2, at[1]);
    if (strchr("sy", *at) && at[1]) {
        at = past_delimiter(past_delimiter(at + 2, at[1]), at[1]);
        return at ? at + strspn(at, "gpiImM0123456789") : NULL;
    }
    if (strchr("aic", *at))
        return past_delimiter(at, '\n') ? past_delimiter(at, '\n') : at + strlen(at);
    if (strchr("#rR", *at))
        return at + strcspn(at, "\n");
    return strchr(":btT", *at) ? at + strcspn(at, ";\n") : NULL;
}

static bool only_edits(const char *script, bool perl) {
    while (script && *script)
        script = perl && !strchr("s; ", *script) ? NULL : past_command(script);
    return script != NULL;
}

void step_edits_files(const Step *step) {
    Words scripts = {0}, files = {0};
    bool in_place = false, understood = true;
    for (size_t i = 1; i < step->words.count; i++) {
        Word word = step->words.items[i];
        const char *option =
            *word.text == '-' ? word.text + 1 + strspn(word.text + 1, "Enprsuz") : NULL;
        if (!option) {
            VEC_PUSH(step_arena(step), files, word);
        } else if (matches_any(option, "e -expression") || str_equal(word.text, "-pie")) {
            in_place |= *option == 'i';
            VEC_PUSH(step_arena(step), scripts, (Word){words_text(step->words, ++i)});
        } else if (matches_any(option, "e* -expression=*")) {
            VEC_PUSH(step_arena(step), scripts,
                     (Word){*option == 'e' ? option + 1 : str_after(option, "=")});
        } else {
            in_place |= matches_any(option, "i* -in-place*");
            understood &= !matches_any(option, "f* -file*");
        }
    }
    if (!scripts.count && files.count) {
        VEC_PUSH(step_arena(step), scripts, files.items[0]);
        files = words_after(files, 1);
    }
    FOR_EACH (script, scripts)
        understood &= only_edits(script->text, str_ends(step->words.items[0].text, "perl"));
    if (!understood)
        step_doubt(step, CHANGES_ANYTHING, "gives %s a script that may do more than edit text",
                   step->words.items[0].text);
    else if (in_place)
        FOR_EACH (file, files)
            step_write(step, step_path(step, file->text), (Content){0}, false);
}
