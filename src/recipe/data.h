/* The content of a YAML or TOML file, with the line of each part. */
#pragma once

#include "base/str.h"

typedef struct DataNode DataNode;

typedef struct {
    const char *key; /* NULL in a sequence */
    int line;
    const DataNode *value;
} DataEntry;

typedef VEC(DataEntry) DataEntries;

struct DataNode {
    const char *text; /* NULL unless it is a scalar */
    bool is_null;     /* a scalar that states no value */
    int line;
    DataEntries entries; /* of a mapping, merged keys included, or of a sequence */
};

/* These take NULL as an empty node. */
const DataNode *data_get(const DataNode *mapping, const char *key);
/* By several keys, which dots separate: "tool.uv.sources". */
const DataNode *data_at(const DataNode *mapping, const char *keys);
/* The text of the scalar there, or NULL. */
const char *data_text(const DataNode *mapping, const char *keys);
DataEntries data_entries(const DataNode *node);
/* The scalars among its entries. */
StrList data_texts(Arena *arena, const DataNode *node);
/* The items of a sequence, or else the node itself as the only one. */
DataEntries data_items(Arena *arena, const DataNode *node);
