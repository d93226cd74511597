#include "text/intake/escapes.h"

#include "base/utf8.h"

#include <string.h>
#include <strings.h>

/* The count of digits at `text`, up to `most`, and their value. */
static size_t read_number(const char *text, uint32_t base, size_t most, uint32_t *value) {
    static const char digits[] = "0123456789abcdef";
    size_t count = 0;
    *value = 0;
    for (const char *digit; count < most && (digit = memchr(digits, to_lower(text[count]), base));
         count++)
        *value = *value * base + (uint32_t)(digit - digits);
    return count;
}

/* The length of the escape at a backslash, or 0 where it starts none. */
static size_t string_escape(const char *text, uint32_t *code) {
    static const char letters[] = "nrtbf\\\"'/", meanings[] = "\n\r\t\b\f\\\"'/";
    if (text[1] == 'u')
        return read_number(text + 2, 16, 4, code) == 4 ? 6 : 0;
    if (text[1] == 'x')
        return read_number(text + 2, 16, 2, code) == 2 ? 4 : 0;
    const char *letter = text[1] ? strchr(letters, text[1]) : NULL;
    *code = letter ? (uint32_t)meanings[letter - letters] : 0;
    return letter ? 2 : 0;
}

static bool follows_drive(const char *text, const char *backslash) {
    size_t before = (size_t)(backslash - text);
    return before >= 2 && backslash[-1] == ':' && is_letter(backslash[-2]) &&
           (before == 2 || strchr(" \"'(=;[", backslash[-3]));
}

/* Every backslash must start an escape, which few Windows paths manage: torch\nn\modules fails at
 * \m. Outside JSON, it takes a line break in quotes, or several. */
static bool is_escaped_string(const char *text) {
    const char *first = strchr(text, '\\');
    if (!first)
        return false;
    size_t before = (size_t)(first - text), breaks = 0;
    bool json = memmem(text, before, "\":", 2) || memmem(text, before, "=\"", 2);
    for (const char *at = first; at; at = strchr(at, '\\')) {
        uint32_t code;
        size_t length = string_escape(at, &code);
        if (!length || (code != '\\' && follows_drive(text, at)) ||
            (!json && (at[1] == 'b' || at[1] == 'f')))
            return false;
        breaks += code == '\n';
        at += length;
    }
    return json || breaks > (strcspn(text, "\"'") < before ? 0 : 1);
}

static const char *unescape_syslog(Arena *arena, const char *text) {
    static const char *const escapes[][2] = {
        {"#012", "\n"}, {"#015", "\r"}, {"#011", "\t"}, {"#033", "\033"}};
    for (size_t i = 0; i < ARRAY_COUNT(escapes); i++)
        if (str_contains(text, escapes[i][0]))
            text = str_replace(arena, text, escapes[i][0], escapes[i][1]);
    return text;
}

const char *unescape_string(Arena *arena, const char *text) {
    text = unescape_syslog(arena, text);
    if (!is_escaped_string(text))
        return text;
    Buffer plain = {arena};
    uint32_t pending = 0;
    for (const char *at; (at = strchr(text, '\\'));) {
        uint32_t code = 0;
        buffer_add_bytes(&plain, text, (size_t)(at - text));
        text = at + string_escape(at, &code);
        if ((code = utf16_combine(&pending, code)))
            utf8_append(&plain, code);
    }
    buffer_add(&plain, text);
    return buffer_text(&plain);
}

/* The length of what follows an entity's ampersand, or 0 where `text` is no such thing. */
static size_t entity(const char *text, uint32_t *code) {
    static const struct {
        const char *name;
        uint32_t code;
    } names[] = {{"amp;", '&'},    {"lt;", '<'},     {"gt;", '>'},     {"quot;", '"'},
                 {"apos;", '\''},  {"nbsp;", ' '},   {"ensp;", ' '},   {"emsp;", ' '},
                 {"thinsp;", ' '}, {"lsquo;", '\''}, {"rsquo;", '\''}, {"ldquo;", '"'},
                 {"rdquo;", '"'},  {"ndash;", '-'},  {"mdash;", '-'},  {"hellip;", 0x2026},
                 {"grave;", '`'},  {"vert;", '|'},   {"times;", 0xd7}, {"reg;", 0xae}};
    if (*text == '#') {
        size_t start = to_lower(text[1]) == 'x' ? 2 : 1;
        size_t digits = read_number(text + start, start == 2 ? 16 : 10, 7, code);
        return digits && *code && text[start + digits] == ';' ? start + digits + 1 : 0;
    }
    for (size_t i = 0; i < ARRAY_COUNT(names); i++) {
        *code = names[i].code;
        if (strncasecmp(text, names[i].name, strlen(names[i].name)) == 0)
            return strlen(names[i].name);
    }
    return 0;
}

const char *unescape_html(Arena *arena, const char *text) {
    if (!strchr(text, '&'))
        return text;
    Buffer plain = {arena};
    for (const char *at; (at = strchr(text, '&'));) {
        buffer_add_bytes(&plain, text, (size_t)(at - text));
        text = at + 1;
        uint32_t code = '&', next;
        for (size_t length; code == '&' && (length = entity(text, &next)); text += length)
            code = next;
        utf8_append(&plain, code);
    }
    buffer_add(&plain, text);
    return buffer_text(&plain);
}

/* All of a word's backslashes must escape punctuation, or it is a path: torch\lib\_C.pyd. */
static bool is_escaped_word(const char *word, size_t length) {
    for (size_t i = 0; i < length; i++)
        if (word[i] == '\\' && (++i == length || !strchr("\\`*_{}[]()<>#+-.!|~=:&$\"'/", word[i])))
            return false;
    return true;
}

const char *unescape_markdown(Arena *arena, const char *text) {
    if (!strchr(text, '\\'))
        return text;
    char *plain = str_copy(arena, text), *to = plain;
    while (*text) {
        size_t length = *text == ' ' ? 1 : strcspn(text, " ");
        bool escaped = is_escaped_word(text, length);
        for (const char *end = text + length; text < end;) {
            text += escaped && *text == '\\';
            *to++ = *text++;
        }
    }
    *to = '\0';
    return plain;
}
