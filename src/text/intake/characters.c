#include "text/intake/characters.h"

#include "base/utf8.h"

enum { FULL_WIDTH_OFFSET = 0xfee0 };

/* NULL where the character stays. */
static const char *plain_form(uint32_t code) {
    static const struct {
        uint32_t first, last;
        const char *form;
    } forms[] = {
        {'\t', '\r', " "},      {0, 0x1f, ""},           {0x85, 0x85, " "},
        {0x7f, 0x9f, ""},       {0xa0, 0xa0, " "},       {0xad, 0xad, ""},
        {0xb4, 0xb4, "'"},      {0x61c, 0x61c, ""},      {0x2000, 0x200a, " "},
        {0x200b, 0x200f, ""},   {0x2010, 0x2015, "-"},   {0x2018, 0x201b, "'"},
        {0x201c, 0x201f, "\""}, {0x2026, 0x2026, "..."}, {0x2028, 0x2029, " "},
        {0x202a, 0x202e, ""},   {0x202f, 0x202f, " "},   {0x205f, 0x205f, " "},
        {0x2060, 0x206f, ""},   {0x2212, 0x2212, "-"},   {0x3000, 0x3000, " "},
        {0x3001, 0x3001, ", "}, {0x3002, 0x3002, ". "},  {0x3010, 0x3010, "["},
        {0x3011, 0x3011, "]"},  {0xfb00, 0xfb00, "ff"},  {0xfb01, 0xfb01, "fi"},
        {0xfb02, 0xfb02, "fl"}, {0xfe00, 0xfe0f, ""},    {0xfeff, 0xfeff, ""},
    };
    for (size_t i = 0; i < ARRAY_COUNT(forms); i++)
        if (code >= forms[i].first && code <= forms[i].last)
            return forms[i].form;
    return NULL;
}

static bool is_plain(char c) {
    return c >= ' ' && c <= '~';
}

const char *plain_characters(Arena *arena, const char *text) {
    const char *at = text;
    while (is_plain(*at))
        at++;
    if (!*at)
        return text;
    Buffer plain = {arena};
    buffer_add_bytes(&plain, text, (size_t)(at - text));
    while (*at) {
        uint32_t code;
        size_t length = utf8_decode(at, &code);
        const char *form = is_plain(*at) ? NULL : plain_form(code);
        bool full_width = code >= '!' + FULL_WIDTH_OFFSET && code <= '~' + FULL_WIDTH_OFFSET;
        if (length && form)
            buffer_add(&plain, form);
        else if (length)
            utf8_append(&plain, full_width ? code - FULL_WIDTH_OFFSET : code);
        at += length ? length : 1;
    }
    return buffer_text(&plain);
}
