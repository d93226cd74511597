#include "report/printable.h"

#include "base/secrets.h"
#include "base/utf8.h"

#include <string.h>

typedef struct {
    uint32_t first, last;
} Range;

static bool in_ranges(uint32_t code, const Range *ranges, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (code >= ranges[i].first && code <= ranges[i].last)
            return true;
    return false;
}

/* The length of the character that `text` starts with; 0 where that is not safe to print. */
static size_t safe_character(const char *text, uint32_t *code) {
    static const Range unsafe[] = {{0, 0x1f},        {0x7f, 0x9f},     {0x61c, 0x61c},
                                   {0x200e, 0x200f}, {0x2028, 0x202e}, {0x2066, 0x2069}};
    size_t length = utf8_decode(text, code);
    return in_ranges(*code, unsafe, ARRAY_COUNT(unsafe)) ? 0 : length;
}

static const char *escape(Arena *arena, const char *text, bool shell) {
    Buffer escaped = {arena};
    bool quoted = false, after_backslash = false;
    for (text = without_secrets(arena, text); *text;) {
        uint32_t code;
        size_t length = safe_character(text, &code);
        if (length)
            buffer_add_bytes(&escaped, text, length);
        else
            buffer_format(&escaped, quoted ? "'$'\\x%02x''" : "\\x%02x", (unsigned char)*text);
        quoted ^= shell && *text == '\'' && !after_backslash;
        after_backslash = *text == '\\' && !quoted && !after_backslash;
        text += length ? length : 1;
    }
    return buffer_text(&escaped);
}

const char *printable(Arena *arena, const char *text) {
    return escape(arena, text, false);
}

const char *printable_command(Arena *arena, const char *command) {
    return escape(arena, command, true);
}

size_t printable_width(const char *text, size_t length) {
    /* Hangul, CJK, full-width forms and emoji. A miss costs only alignment. */
    static const Range wide[] = {{0x1100, 0x115f}, {0x2e80, 0xa4cf}, {0xac00, 0xd7a3},
                                 {0xf900, 0xfaff}, {0xff00, 0xff60}, {0x1f300, 0x3fffd}};
    size_t width = 0;
    for (size_t at = 0; at < length;) {
        uint32_t code = 0;
        size_t size = safe_character(text + at, &code);
        width += in_ranges(code, wide, ARRAY_COUNT(wide)) ? 2 : 1;
        at += size ? size : 1;
    }
    return width;
}

size_t printable_word_length(const char *text) {
    const char *end = text + strspn(text, " ");
    for (; *end && *end != ' '; end++) {
        const char *closing = *end == '`' ? strchr(end + 1, '`') : NULL;
        end = closing ? closing : end;
    }
    return (size_t)(end - text);
}
