/* The values of a Compose file, with its variables and `extends` applied. */
#include "base/path.h"
#include "recipe/compose.h"

#include <string.h>

const char *compose_text(const Compose *compose, const DataNode *node) {
    return node && node->text && recipe_charge(compose->file, 1 + strlen(node->text))
               ? shell_expand(compose->arena, node->text, compose->variables)
               : NULL;
}

const DataNode *compose_parent(const Compose *compose, const DataNode *service) {
    const DataNode *extends = data_get(service, "extends");
    const DataNode *name = extends && extends->text ? extends : data_get(extends, "service");
    return data_get(extends, "file") ? NULL
                                     : data_get(compose->services, compose_text(compose, name));
}

const DataNode *compose_setting(const Compose *compose, const DataNode *service, const char *path) {
    StrList keys = str_words(compose->arena, path, ".");
    for (int i = 0; service && i < LONGEST_EXTENDS;
         i++, service = compose_parent(compose, service)) {
        const DataNode *node = service;
        FOR_EACH (key, keys)
            node = data_get(node, *key);
        if (node)
            return node;
    }
    return NULL;
}

bool compose_holds(const Compose *compose, const DataNode *node, const char *patterns, int depth) {
    enum { WIDEST = 64 }; /* anchors can make a small file a very wide tree */
    DataEntries entries = data_entries(node);
    for (size_t i = 0; depth && i < entries.count && i < WIDEST; i++)
        if (compose_holds(compose, entries.items[i].value, patterns, depth - 1))
            return true;
    return node && matches_any(compose_text(compose, node), patterns);
}

const char *compose_assignment(const Compose *compose, const DataEntry *entry) {
    const char *text = compose_text(compose, entry->value);
    if (!text || (!entry->key && str_contains(text, "=")))
        return text;
    const char *name = entry->key ? entry->key : text;
    /* A name alone passes on the value that Compose itself has. */
    if (!entry->key || entry->value->is_null)
        text = variables_get(compose->variables, name);
    return text ? str_format(compose->arena, "%s=%s", name, text)
                : unknown_assignment(compose->arena, name);
}

static const char *env_value(Arena *arena, const char *text, Variables variables) {
    if (*text == '\'')
        return str_slice(arena, text + 1, strcspn(text + 1, "'"));
    const char *comment = strstr(text, " #");
    text = *text == '"' ? str_slice(arena, text + 1, strcspn(text + 1, "\""))
           : comment    ? str_trim(arena, str_slice(arena, text, (size_t)(comment - text)))
                        : text;
    return shell_expand(arena, text, variables);
}

bool compose_read_env_file(const Compose *compose, const char *name, Variables *variables) {
    Arena *arena = compose->arena;
    RecipeFile file = *compose->file;
    const char *text = NULL;
    file.path = path_normalize(arena, path_join(arena, file.context, name));
    if (recipe_file_read(&file, &text))
        return false;
    StrList lines = str_split(arena, text, "\n");
    for (size_t i = 0; i < lines.count; i++) {
        const char *line = str_trim(arena, lines.items[i]);
        line = str_starts(line, "export ") ? str_trim(arena, str_after(line, " ")) : line;
        size_t length = variable_name_length(line), sign = length + strspn(line + length, " \t");
        if (!length || (line[sign] != '=' && line[sign] != ':') ||
            !recipe_charge(&file, COST_OF_WORD + variables->count / 8))
            continue;
        const char *value = env_value(arena, str_trim(arena, line + sign + 1), *variables);
        assign_at_line(&file, variables,
                       (Word){str_format(arena, "%.*s=%s", (int)length, line, value), (int)i + 1});
    }
    return true;
}
