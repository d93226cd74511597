/* git, which a setting or a subcommand can make run any program. */
#include "base/path.h"
#include "recipe/files.h"

static bool setting_is_harmless(const Step *step, const char *setting) {
    return setting && recipe_lists(step->file, "git-setting", str_lower(step_arena(step), setting));
}

static bool options_are_harmless(const Step *step, const char *verb) {
    bool harmless = !step_has_word(step, "--exec* --upload-pack* --template* --config-env* "
                                         "--work-tree* --output* foreach ext::*") &&
                    !(str_equal(verb, "clone") && step_has_word(step, "-u"));
    for (size_t i = 1; i < step->words.count; i++) {
        const char *text = step->words.items[i].text;
        /* After any other subcommand, -c means something else. */
        if (text == verb && !str_equal(verb, "clone"))
            break;
        if (matches_any(text, "-c --config"))
            harmless &= setting_is_harmless(step, words_text(step->words, i + 1));
        else if (matches_any(text, "-c* --config=*"))
            harmless &= setting_is_harmless(step, text[1] == 'c' ? text + 2 : str_after(text, "="));
    }
    return harmless;
}

static void clone_into_folder(const Step *step, Words operands) {
    if (!operands.count)
        return;
    const char *name =
        operands.count > 1 ? operands.items[1].text : path_name(operands.items[0].text);
    const char *folder = step_path(step, str_replace(step_arena(step), name, ".git", ""));
    step_write(step, folder, (Content){0}, false);
}

void step_git(const Step *step, const char *valued) {
    Words operands = step_operands(step, valued);
    const char *verb = words_text(operands, 0), *folder = step_option(step, "-C");
    operands = words_after(operands, 1);
    Step inside = *step;
    inside.workdir = step_path(step, folder ? folder : ".");
    if (!options_are_harmless(step, verb) ||
        (str_equal(verb, "config") && operands.count > 1 &&
         !setting_is_harmless(step, str_format(step_arena(step), "%s=%s", operands.items[0].text,
                                               operands.items[1].text))))
        step_doubt(step, CHANGES_ANYTHING, "gives git a setting whose effect is not known");
    else if (str_equal(verb, "clone"))
        clone_into_folder(&inside, operands);
    else if (recipe_lists(step->file, "git-checkout", verb))
        step_fill(step, inside.workdir);
    else if (verb && !recipe_lists(step->file, "git-command", verb))
        step_doubt(step, CHANGES_ANYTHING, "runs git %s, which is not followed", verb);
}
