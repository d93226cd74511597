#include "base/cursor.h"

#include <string.h>

const char *cursor_string(Cursor *cursor) {
    size_t left = cursor->size - cursor->position;
    const char *text = left ? (const char *)cursor->data + cursor->position : NULL;
    const char *end = text ? memchr(text, '\0', left) : NULL;
    cursor->failed |= !end;
    cursor->position += end ? (size_t)(end - text) + 1 : 0;
    return end ? text : NULL;
}

const char *cursor_string_at(Cursor table, uint64_t position, size_t longest) {
    cursor_at(&table, position);
    if (table.size - table.position > longest)
        table.size = table.position + longest + 1;
    return cursor_string(&table);
}

typedef unsigned char Bytes16 __attribute__((vector_size(16), aligned(1), may_alias));
typedef uint64_t Halves __attribute__((vector_size(16)));
enum { STRIDE = 64 };

/* Where the first byte and the last one match, at each of 16 positions. */
static Halves candidates(const unsigned char *data, const unsigned char *bytes, size_t length) {
    return (Halves)((*(const Bytes16 *)data == bytes[0]) &
                    (*(const Bytes16 *)(data + length - 1) == bytes[length - 1]));
}

/* The first position from `at` on at which a stride holds a candidate, or is not whole. */
static size_t skip_strides(const Cursor *cursor, size_t at, const unsigned char *bytes,
                           size_t length) {
    for (; cursor->size - at >= STRIDE + length; at += STRIDE) {
        const unsigned char *data = cursor->data + at;
        Halves any = candidates(data, bytes, length) | candidates(data + 16, bytes, length) |
                     candidates(data + 32, bytes, length) | candidates(data + 48, bytes, length);
        if (any[0] | any[1])
            break;
    }
    return at;
}

/* For a few bytes, memmem() is several times as slow, and a check searches tens of megabytes. */
bool cursor_find(Cursor *cursor, const void *bytes, size_t length) {
    for (size_t at = cursor->position; cursor->size - at >= length;) {
        at = length > 1 ? skip_strides(cursor, at, bytes, length) : at;
        size_t starts = cursor->size - at - length + 1;
        size_t end = at + (starts < STRIDE || length == 1 ? starts : STRIDE);
        for (const unsigned char *found;
             (found = memchr(cursor->data + at, *(const unsigned char *)bytes, end - at));) {
            at = (size_t)(found - cursor->data) + 1;
            if (memcmp(found, bytes, length) == 0) {
                cursor->position = at - 1 + length;
                return true;
            }
        }
        at = end;
    }
    return false;
}
