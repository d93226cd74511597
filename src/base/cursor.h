/* The checked cursor that every binary parser reads through. Numbers are little-endian. A read
 * past the end yields zeros and sets `failed`, which stays set: parse first, test once. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef struct {
    const unsigned char *data;
    size_t size, position;
    bool failed;
} Cursor;

static inline Cursor cursor_over(const void *data, size_t size) {
    return (Cursor){.data = data, .size = data ? size : 0, .failed = !data};
}

/* Moves to `position` and returns the cursor, for use as an argument. */
static inline Cursor *cursor_at(Cursor *cursor, uint64_t position) {
    cursor->failed |= position > cursor->size;
    cursor->position = position > cursor->size ? cursor->size : (size_t)position;
    return cursor;
}

static inline uint64_t cursor_number(Cursor *cursor, size_t width) {
    if (width > cursor->size - cursor->position) {
        cursor->failed = true;
        return 0;
    }
    uint64_t value = 0;
    memcpy(&value, cursor->data + cursor->position, width);
    cursor->position += width;
    return __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? __builtin_bswap64(value) : value;
}

static inline uint8_t cursor_u8(Cursor *cursor) {
    return (uint8_t)cursor_number(cursor, 1);
}

static inline uint16_t cursor_u16(Cursor *cursor) {
    return (uint16_t)cursor_number(cursor, 2);
}

static inline uint32_t cursor_u32(Cursor *cursor) {
    return (uint32_t)cursor_number(cursor, 4);
}

static inline uint64_t cursor_u64(Cursor *cursor) {
    return cursor_number(cursor, 8);
}

/* The NUL-terminated string here, borrowed from the data; NULL where it has no end. */
const char *cursor_string(Cursor *cursor);
/* The same for a table that many records point into, where a forged one could make each of them
 * scan megabytes. One of over `longest` bytes is NULL too. */
const char *cursor_string_at(Cursor table, uint64_t position, size_t longest);
/* Moves past the next occurrence of the bytes, which are at least one. Finding none is no failure.
 */
bool cursor_find(Cursor *cursor, const void *bytes, size_t length);
