/* YAML through libyaml, with look-ups that follow anchors and merge keys. */
#pragma once

#include "base/str.h"

typedef struct YamlNode YamlNode;

typedef struct {
    const char *key; /* NULL in a sequence */
    int line;
    const YamlNode *value;
} YamlEntry;

typedef VEC(YamlEntry) YamlEntries;

struct YamlNode {
    const char *text; /* NULL unless it is a scalar */
    bool is_null;     /* a scalar that states no value */
    int line;
    YamlEntries entries; /* of a mapping, merged keys included, or of a sequence */
};

/* Reads the first document. Returns NULL, or what is wrong, worded to follow the file's name. */
const char *yaml_read(Arena *arena, const char *text, const YamlNode **root);
/* These take NULL as an empty node. */
const YamlNode *yaml_get(const YamlNode *mapping, const char *key);
YamlEntries yaml_entries(const YamlNode *node);
