/* Finds a snapshot in text as people save and paste it: among other lines, quoted or indented. Each
 * text is NUL-terminated. */
#pragma once

#include "base/str.h"

/* Whether the text holds a snapshot, or any sizeable part of one. */
bool snapshot_sighted(const char *text);
/* Whether the text has a key of a snapshot, as JSON writes one. */
bool snapshot_key_in(const char *text);
/* How many snapshots start, or with sorted keys end, in the text. */
size_t snapshot_count(const char *text);

typedef struct {
    size_t start, end;
} TextRange;

/* Returns NULL with the place of the text's one snapshot, from brace to brace, or else why there is
 * no such place. Where it is something else altogether, the place is the whole text. */
const char *snapshot_locate(Arena *arena, const char *text, size_t length, TextRange *range);
/* What stands at that place, as JSON. Its lines and columns are those of the text. */
const char *snapshot_json(Arena *arena, const char *text, TextRange range);
/* The length of the indentation and the Markdown quoting that a line starts with. */
size_t margin_length(const char *line);
