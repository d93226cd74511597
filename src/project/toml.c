#include "project/toml.h"

#include "project/toml_library.h"

#include <string.h>

/* The library looks through all earlier tables for each header and each dotted key. */
enum { MOST_LINES = 100000, MOST_KEY_DOTS = 50000, DEEPEST = 64 };
enum { MOST_KEYS = 4096, MOST_VALUES = 1000000 };

typedef struct {
    TomlVisitor visitor;
    Arena *arena;
    const DataNode *root;
    size_t values;
    const char *problem;
} TomlReader;

static void *take_value(TomlVisitor *visitor, void *parent, const char *key, const char *text,
                        int line) {
    TomlReader *reader = (TomlReader *)visitor;
    Arena *arena = reader->arena;
    DataNode *holder = parent;
    if (reader->problem)
        return NULL;
    if (key && holder->entries.count == MOST_KEYS)
        reader->problem =
            str_format(arena, "has more than %d keys at line %d", MOST_KEYS, holder->line);
    if (++reader->values > MOST_VALUES)
        reader->problem = str_format(arena, "has more than %d values", MOST_VALUES);
    DataNode *node = ARENA_NEW(arena, DataNode);
    *node = (DataNode){text ? str_copy(arena, text) : NULL, .line = line};
    if (holder)
        VEC_PUSH(arena, holder->entries,
                 (DataEntry){key ? str_copy(arena, key) : NULL, line, node});
    else
        reader->root = node;
    return node;
}

static void take_error(TomlVisitor *visitor, const char *what, int line) {
    TomlReader *reader = (TomlReader *)visitor;
    const char *reason = str_starts(what, "Error while") ? str_after(what, ": ") : NULL;
    reader->problem = str_format(reader->arena, "is not valid TOML: %s, on line %d",
                                 reason ? reason : what, line);
}

/* Takes what follows a dot for a part of a key, and returns what follows that part. */
static const char *after_key_part(const char *dot) {
    const char *at = dot + 1 + strspn(dot + 1, " \t");
    if (*at == '"' || *at == '\'') {
        char quote = *at++;
        while (*at && *at != '\n' && *at != quote)
            at += quote == '"' && *at == '\\' && at[1] ? 2 : 1;
        at += *at == quote;
    } else {
        at += strcspn(at, ".=[]{},/\"' \t\n");
    }
    return at + strspn(at, " \t");
}

/* The library limits how deep brackets nest, but not how many parts a key has. */
static const char *beyond_limits(Arena *arena, const char *text) {
    size_t key_dots = 0;
    if (str_count(text, '\n') > MOST_LINES)
        return str_format(arena, "has more than %d lines", MOST_LINES);
    for (const char *dot = strchr(text, '.'); dot; dot = strchr(dot + 1, '.')) {
        const char *at = dot;
        for (int parts = 0; *at == '.' && at[1] != '.'; at = after_key_part(at))
            if (++parts > DEEPEST)
                return str_format(arena, "is nested more than %d deep", DEEPEST);
        if ((*at == '=' || *at == ']') && ++key_dots > MOST_KEY_DOTS)
            return str_format(arena, "has more than %d dotted keys", MOST_KEY_DOTS);
    }
    return NULL;
}

const char *toml_read(Arena *arena, const char *text, const DataNode **root) {
    TomlReader reader = {{take_value, take_error, out_of_memory}, arena};
    reader.problem = beyond_limits(arena, text);
    if (!reader.problem)
        toml_library_visit(text, &reader.visitor);
    *root = reader.root;
    return reader.problem;
}
