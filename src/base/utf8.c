#include "base/utf8.h"

#include "base/decode.h"

#include <string.h>

static bool is_scalar(uint32_t value) {
    return value <= 0x10ffff && (value < 0xd800 || value > 0xdfff);
}

size_t utf8_decode(const char *text, uint32_t *code_point) {
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;
    *code_point = bytes[0];
    if (bytes[0] < 0x80)
        return bytes[0] != 0;
    if (bytes[0] < 0xc0 || bytes[0] >= 0xf8)
        return 0;
    size_t length = 2 + (size_t)(bytes[0] >= 0xe0) + (size_t)(bytes[0] >= 0xf0);
    uint32_t value = bytes[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        value = value << 6 | (bytes[i] & 0x3f);
    }
    *code_point = value;
    return value >= least[length] && is_scalar(value) ? length : 0;
}

size_t utf8_encode(uint32_t code_point, char *bytes) {
    static const unsigned char lead[] = {0, 0, 0xc0, 0xe0, 0xf0};
    uint32_t value = is_scalar(code_point) ? code_point : REPLACEMENT_CHARACTER;
    size_t length = 1 + (size_t)(value >= 0x80) + (value >= 0x800) + (value >= 0x10000);
    for (size_t i = length - 1; i > 0; i--, value >>= 6)
        bytes[i] = (char)(0x80 | (value & 0x3f));
    bytes[0] = (char)(lead[length] | value);
    return length;
}

void utf8_append(Buffer *buffer, uint32_t code_point) {
    char bytes[UTF8_LONGEST];
    buffer_add_bytes(buffer, bytes, utf8_encode(code_point, bytes));
}

uint32_t utf16_combine(uint32_t *pending, uint32_t unit) {
    uint32_t high = *pending;
    *pending = (unit & 0xfc00) == 0xd800 ? unit : 0;
    if (high && (unit & 0xfc00) == 0xdc00)
        return 0x10000 + ((high & 0x3ff) << 10 | (unit & 0x3ff));
    return *pending ? 0 : unit;
}

const char *utf8_repair(Arena *arena, const char *text) {
    Buffer repaired = {arena};
    decode_piece(&(Decoder){.unit_size = 1}, text, strlen(text), true, &repaired);
    return buffer_text(&repaired);
}
