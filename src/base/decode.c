/* iconv does not serve: glibc loads even UTF-16 from a module, which a static build lacks. */
#include "base/decode.h"

#include "base/utf8.h"

#include <string.h>

size_t decode_mark(Decoder *decoder, const void *bytes, size_t length) {
    static const struct {
        const char *bytes;
        size_t length;
        Decoder names;
    } marks[] = {
        {"\xff\xfe\0\0", 4, {4, false}}, {"\0\0\xfe\xff", 4, {4, true}},
        {"\xff\xfe", 2, {2, false}},     {"\xfe\xff", 2, {2, true}},
        {"\xef\xbb\xbf", 3, {1, false}},
    };
    for (size_t i = 0; i < ARRAY_COUNT(marks); i++) {
        if (length >= marks[i].length && memcmp(bytes, marks[i].bytes, marks[i].length) == 0) {
            *decoder = marks[i].names;
            return marks[i].length;
        }
    }
    decoder->unit_size = 1;
    return 0;
}

/* How many bytes at the start are ASCII other than zero. Nearly all of a log is, so they are tested
 * a word at a time. */
static size_t ascii_length(const char *bytes, size_t length) {
    const uint64_t ones = UINT64_MAX / 0xff;
    size_t at = 0;
    for (uint64_t words[4]; length - at >= sizeof words; at += sizeof words) {
        memcpy(words, bytes + at, sizeof words);
        uint64_t bits = 0;
        for (size_t i = 0; i < ARRAY_COUNT(words); i++)
            bits |= words[i] | (words[i] - ones);
        if (bits & ones * 0x80)
            break;
    }
    while (at < length && bytes[at] && !(bytes[at] & 0x80))
        at++;
    return at;
}

/* Each of these reads one character, and returns the count of its bytes. */

static size_t read_utf8(const char *bytes, size_t length, uint32_t *code) {
    char end[UTF8_LONGEST] = {0};
    size_t size = utf8_decode(length < sizeof end ? memcpy(end, bytes, length) : bytes, code);
    if (!size && *bytes)
        *code = REPLACEMENT_CHARACTER;
    return size ? size : 1;
}

static uint32_t unit_at(const Decoder *decoder, const char *bytes) {
    uint32_t unit = 0;
    for (size_t i = 0, size = decoder->unit_size; i < size; i++)
        unit = unit << 8 | (unsigned char)bytes[decoder->big_endian ? i : size - 1 - i];
    return unit;
}

static size_t read_wide(const Decoder *decoder, const char *bytes, size_t length, uint32_t *code) {
    size_t size = decoder->unit_size;
    *code = length < size ? REPLACEMENT_CHARACTER : unit_at(decoder, bytes);
    if (size == 2 && length >= 4 && (*code & 0xfc00) == 0xd800) {
        uint32_t high = *code, paired = utf16_combine(&high, unit_at(decoder, bytes + 2));
        if (paired > 0xffff) {
            *code = paired;
            return 4;
        }
    }
    return length < size ? length : size;
}

size_t decode_piece(Decoder *decoder, const void *bytes, size_t length, bool last, Buffer *text) {
    const char *start = bytes;
    size_t at = 0, least = last ? 1 : UTF8_LONGEST;
    if (!decoder->unit_size && length >= least)
        at = decode_mark(decoder, start, length);
    bool wide = decoder->unit_size > 1;
    while (length - at >= least) {
        size_t ascii = wide ? 0 : ascii_length(start + at, length - at);
        buffer_add_bytes(text, start + at, ascii);
        at += ascii;
        char stretch[64];
        size_t filled = 0;
        while (length - at >= least && filled + UTF8_LONGEST <= sizeof stretch) {
            uint32_t code;
            at += wide ? read_wide(decoder, start + at, length - at, &code)
                       : read_utf8(start + at, length - at, &code);
            filled += code ? utf8_encode(code, stretch + filled) : 0;
        }
        buffer_add_bytes(text, stretch, filled);
    }
    return at;
}

char *decode_text(Arena *arena, const void *bytes, size_t length) {
    Buffer text = {arena};
    decode_piece(&(Decoder){0}, bytes, length, true, &text);
    return buffer_text(&text);
}

char *decode_lines(Arena *arena, const void *bytes, size_t length) {
    char *text = decode_text(arena, bytes, length), *to = strchr(text, '\r');
    if (!to)
        return text;
    for (const char *from = to; *from; from++)
        if (*from != '\r' || from[1] != '\n')
            *to++ = (char)(*from == '\r' ? '\n' : *from);
    *to = '\0';
    return text;
}
