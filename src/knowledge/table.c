#include "knowledge/table.h"

#include "knowledge/embedded.h"

typedef struct {
    const char *name;
    Table table;
} ParsedTable;

typedef struct {
    const char *name;
    void *value;
} Derived;

struct Knowledge {
    Arena *arena;
    VEC(ParsedTable) parsed;
    VEC(Derived) derived;
    StrList replaced, replacements;
};

Knowledge *knowledge_create(Arena *arena) {
    Knowledge *knowledge = ARENA_NEW(arena, Knowledge);
    knowledge->arena = arena;
    return knowledge;
}

Arena *knowledge_arena(const Knowledge *knowledge) {
    return knowledge->arena;
}

void knowledge_replace(Knowledge *knowledge, const char *name, const char *text) {
    VEC_PUSH(knowledge->arena, knowledge->replaced, name);
    VEC_PUSH(knowledge->arena, knowledge->replacements, text);
    knowledge->parsed.count = knowledge->derived.count = 0;
}

StrList knowledge_replaced(const Knowledge *knowledge) {
    return knowledge->replaced;
}

const char *knowledge_date(Knowledge *knowledge) {
    return row_text(knowledge_table(knowledge, "edition.tsv").items, "date");
}

const char *knowledge_text(Knowledge *knowledge, const char *name) {
    for (size_t i = 0; i < knowledge->replaced.count; i++)
        if (str_equal(knowledge->replaced.items[i], name))
            return knowledge->replacements.items[i];
    for (const EmbeddedFile *file = embedded_files; file->name; file++)
        if (str_equal(file->name, name))
            return file->text;
    stop_for_bug("there is no such table", name);
}

static Table parse(Arena *arena, const char *text) {
    Table table = {0};
    StrList lines = str_words(arena, text, "\r\n"), *columns = NULL;
    FOR_EACH (line, lines) {
        if (**line == '#')
            continue;
        StrList cells = str_split(arena, *line, "\t");
        if (columns)
            VEC_PUSH(arena, table, (Row){columns, cells});
        else
            columns = arena_copy(arena, &cells, sizeof cells);
    }
    return table;
}

Table knowledge_table(Knowledge *knowledge, const char *name) {
    FOR_EACH (parsed, knowledge->parsed)
        if (str_equal(parsed->name, name))
            return parsed->table;
    Table table = parse(knowledge->arena, knowledge_text(knowledge, name));
    VEC_PUSH(knowledge->arena, knowledge->parsed, (ParsedTable){name, table});
    return table;
}

void *knowledge_derived(Knowledge *knowledge, const char *name, void *(*derive)(Knowledge *)) {
    FOR_EACH (derived, knowledge->derived)
        if (str_equal(derived->name, name))
            return derived->value;
    void *value = derive(knowledge);
    VEC_PUSH(knowledge->arena, knowledge->derived, (Derived){name, value});
    return value;
}

const char *row_text(const Row *row, const char *column) {
    for (size_t i = 0; row && i < row->columns->count && i < row->cells.count; i++)
        if (str_equal(row->columns->items[i], column))
            return str_equal(row->cells.items[i], "-") ? NULL : row->cells.items[i];
    return NULL;
}

Version row_version(const Row *row, const char *column) {
    return version_parse(row_text(row, column));
}

const Row *table_find(Table table, const char *column, const char *text) {
    FOR_EACH (row, table)
        if (str_equal(row_text(row, column), text))
            return row;
    return NULL;
}
