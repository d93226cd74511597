#include "recipe/data.h"

#include <string.h>

static const DataNode *find(const DataNode *mapping, const char *key, size_t length) {
    DataEntries entries = data_entries(mapping);
    FOR_EACH (entry, entries)
        if (entry->key && !strncmp(entry->key, key, length) && !entry->key[length])
            return entry->value;
    return NULL;
}

const DataNode *data_get(const DataNode *mapping, const char *key) {
    return key ? find(mapping, key, strlen(key)) : NULL;
}

const DataNode *data_at(const DataNode *mapping, const char *keys) {
    size_t length = strcspn(keys, ".");
    const DataNode *node = find(mapping, keys, length);
    return keys[length] ? data_at(node, keys + length + 1) : node;
}

const char *data_text(const DataNode *mapping, const char *keys) {
    const DataNode *node = data_at(mapping, keys);
    return node && !node->is_null ? node->text : NULL;
}

DataEntries data_entries(const DataNode *node) {
    return node ? node->entries : (DataEntries){0};
}

StrList data_texts(Arena *arena, const DataNode *node) {
    DataEntries entries = data_entries(node);
    StrList texts = {0};
    FOR_EACH (entry, entries)
        if (entry->value->text)
            VEC_PUSH(arena, texts, entry->value->text);
    return texts;
}

DataEntries data_items(Arena *arena, const DataNode *node) {
    DataEntries items = data_entries(node);
    if (!node || (items.count && !items.items->key))
        return items;
    items = (DataEntries){0};
    VEC_PUSH(arena, items, (DataEntry){NULL, node->line, node});
    return items;
}
