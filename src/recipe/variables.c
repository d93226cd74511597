/* A recipe's variables. The line that set NAME is kept beside it, as the variable `NAME@`. */
#include "recipe/stage.h"

#include "base/secrets.h"

#include <string.h>

/* Once a secret is expanded into other text, nothing could tell it for one. */
static Variables with_value(Arena *arena, Variables variables, const char *name,
                            const char *value) {
    bool secret = *value && !is_unknown(value) && is_secret_name(name);
    return variables_with(arena, variables, name, secret ? SECRET_MASK : value);
}

void assign_variable(Arena *arena, Variables *variables, const char *assignment) {
    const char *value = str_after(assignment, "=");
    if (value && variables->count < MOST_VARIABLES)
        *variables = with_value(arena, *variables,
                                str_slice(arena, assignment, strcspn(assignment, "=")), value);
}

void assign_at_line(const RecipeFile *file, Variables *variables, Word assignment) {
    Arena *arena = file->source->arena;
    const char *name = str_slice(arena, assignment.text, strcspn(assignment.text, "="));
    const char *value = str_after(assignment.text, "=");
    if (!value)
        return;
    if (variables->count >= MOST_VARIABLES) {
        recipe_charge(file, READING_BUDGET);
        return;
    }
    *variables = with_value(arena, *variables, name, value);
    if (recipe_lists(file, "variable", name))
        *variables = variables_with(arena, *variables, str_format(arena, "%s@", name),
                                    recipe_line(file, assignment.line));
}

const char *variable_source(Arena *arena, Variables variables, const char *name) {
    return variables_get(variables, str_format(arena, "%s@", name));
}
