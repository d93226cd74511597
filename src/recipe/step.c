#include "recipe/step.h"

#include <string.h>

Step step_of(const RecipeFile *file, Stage *stage, int line) {
    return (Step){file, stage, stage->variables, stage->workdir, stage->workdir, .line = line};
}

const char *step_option(const Step *step, const char *patterns) {
    const char *value = NULL;
    for (size_t i = 1; i < step->words.count; i++) {
        const char *text = step->words.items[i].text, *joined = str_after(text, "=");
        if (*text == '-' &&
            matches_any(str_slice(step_arena(step), text, strcspn(text, "=")), patterns))
            value = joined ? joined : words_text(step->words, i + 1);
    }
    return value;
}

Words step_operands(const Step *step, const char *valued) {
    Words operands = {0};
    for (size_t i = 1; i < step->words.count; i++) {
        Word word = step->words.items[i];
        if (*word.text != '-' || !word.text[1])
            VEC_PUSH(step_arena(step), operands, word);
        else if (!str_contains(word.text, "=") && matches_any(word.text, valued))
            i++;
    }
    return operands;
}
