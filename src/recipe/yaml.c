#include "recipe/yaml.h"

#include "base/map.h"

#include <string.h>
#include <yaml.h>

enum { DEEPEST = 64, MOST_ENTRIES = 1024, MOST_MERGING = 1 << 24 };

typedef struct {
    Arena *arena;
    yaml_parser_t parser;
    Map anchors;    /* of finished nodes only, so that no node can hold itself */
    size_t merging; /* comparisons of keys, which anchors can make endless */
    const char *error;
} YamlReader;

static void add_entry(YamlReader *reader, DataNode *node, DataEntry entry) {
    if (node->entries.count < MOST_ENTRIES)
        VEC_PUSH(reader->arena, node->entries, entry);
    else
        reader->error = str_format(reader->arena, "has more than %d entries at line %d",
                                   MOST_ENTRIES, node->line);
}

static void merge(YamlReader *reader, DataNode *mapping, const DataNode *other) {
    reader->merging += 1 + other->entries.count * (mapping->entries.count + other->entries.count);
    if (reader->merging > MOST_MERGING) {
        reader->error = str_format(reader->arena, "merges more keys than a recipe may, at line %d",
                                   mapping->line);
        return;
    }
    FOR_EACH (entry, other->entries)
        if (entry->key && !data_get(mapping, entry->key))
            add_entry(reader, mapping, *entry);
}

static const DataNode *read_node(YamlReader *reader, int depth);

static void read_entries(YamlReader *reader, DataNode *node, bool mapping, int depth) {
    const DataNode *merged = NULL, *first = NULL;
    while ((first = read_node(reader, depth))) {
        const DataNode *value = mapping ? read_node(reader, depth) : first;
        if (!value)
            return;
        if (mapping && str_equal(first->text, "<<"))
            merged = value;
        else
            add_entry(reader, node, (DataEntry){mapping ? first->text : NULL, first->line, value});
    }
    if (!merged)
        return;
    merge(reader, node, merged);
    FOR_EACH (entry, merged->entries)
        if (!entry->key && !reader->error)
            merge(reader, node, entry->value);
}

static const DataNode *node_of_event(YamlReader *reader, const yaml_event_t *event, int depth) {
    DataNode *node = ARENA_NEW(reader->arena, DataNode);
    const yaml_char_t *anchor = NULL;
    node->line = (int)event->start_mark.line + 1;
    if (event->type == YAML_ALIAS_EVENT) {
        const DataNode *named = map_get(&reader->anchors, (const char *)event->data.alias.anchor);
        if (!named)
            reader->error =
                str_format(reader->arena, "uses an undefined anchor on line %d", node->line);
        return named;
    }
    if (event->type == YAML_SCALAR_EVENT) {
        anchor = event->data.scalar.anchor;
        node->text = str_copy(reader->arena, (const char *)event->data.scalar.value);
        node->is_null =
            event->data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
            (!*node->text || str_equal(node->text, "~") || str_equal(node->text, "null"));
    } else if (event->type == YAML_MAPPING_START_EVENT ||
               event->type == YAML_SEQUENCE_START_EVENT) {
        bool mapping = event->type == YAML_MAPPING_START_EVENT;
        anchor = mapping ? event->data.mapping_start.anchor : event->data.sequence_start.anchor;
        read_entries(reader, node, mapping, depth + 1);
    } else {
        bool opening =
            event->type == YAML_STREAM_START_EVENT || event->type == YAML_DOCUMENT_START_EVENT;
        return opening ? read_node(reader, depth) : NULL;
    }
    if (anchor)
        map_set(reader->arena, &reader->anchors, str_copy(reader->arena, (const char *)anchor),
                node);
    return node;
}

/* NULL at the end of a collection, and after an error. */
static const DataNode *read_node(YamlReader *reader, int depth) {
    yaml_event_t event;
    if (depth > DEEPEST)
        reader->error = str_format(reader->arena, "is nested more than %d deep", DEEPEST);
    if (reader->error)
        return NULL;
    if (!yaml_parser_parse(&reader->parser, &event)) {
        if (reader->parser.error == YAML_MEMORY_ERROR || !reader->parser.problem)
            out_of_memory();
        reader->error = str_format(reader->arena, "is not valid YAML: %s, on line %zu",
                                   reader->parser.problem, reader->parser.problem_mark.line + 1);
        return NULL;
    }
    const DataNode *node = node_of_event(reader, &event, depth);
    yaml_event_delete(&event);
    return node;
}

const char *yaml_read(Arena *arena, const char *text, const DataNode **root) {
    YamlReader reader = {arena};
    if (!yaml_parser_initialize(&reader.parser))
        out_of_memory();
    yaml_parser_set_input_string(&reader.parser, (const unsigned char *)text, strlen(text));
    *root = read_node(&reader, 0);
    yaml_parser_delete(&reader.parser);
    return reader.error;
}
