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

/* Whether two of the bytes match, at any position of a stride. */
static inline bool has_pair(const unsigned char *data, const unsigned char *bytes, size_t one,
                            size_t other) {
    Halves any = {0};
    for (size_t i = 0; i < STRIDE; i += sizeof(Bytes16))
        any |= (Halves)((*(const Bytes16 *)(data + i + one) == bytes[one]) &
                        (*(const Bytes16 *)(data + i + other) == bytes[other]));
    return any[0] | any[1];
}

static bool has_all(const unsigned char *data, const unsigned char *bytes, size_t length) {
    enum { ENOUGH = 6 };
    Halves any = {0};
    for (size_t i = 0; i < STRIDE; i += sizeof(Bytes16)) {
        Halves all = ~(Halves){0};
        for (size_t k = 0; k < length && k < ENOUGH; k++)
            all &= (Halves)(*(const Bytes16 *)(data + i + k) == bytes[k]);
        any |= all;
    }
    return any[0] | any[1];
}

/* The first position from `at` on at which a stride holds a candidate, or is not whole. */
static size_t skip_strides(const Cursor *cursor, size_t at, const unsigned char *bytes,
                           size_t length) {
    for (; cursor->size - at >= STRIDE + length; at += STRIDE)
        if (has_pair(cursor->data + at, bytes, 0, length > 3 ? length - 2 : length - 1) &&
            has_all(cursor->data + at, bytes, length))
            break;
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
