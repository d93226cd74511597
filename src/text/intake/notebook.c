/* A notebook is scanned and not parsed: it may be hundreds of megabytes of pictures, or cut short,
 * and a parser would lose the line numbers. */
#include "base/utf8.h"
#include "text/intake/stream.h"

#include <stdlib.h>
#include <string.h>

typedef enum { BETWEEN_STRINGS, IN_STRING, AFTER_BACKSLASH, IN_NUMERIC_ESCAPE } Place;

typedef struct {
    ByteStream *json;
    Place place;
    bool in_array, after_colon;
    bool in_key;
    bool wanted; /* the last key is one that holds text */
    char key[16];
    size_t key_length;
    char digits[5];
    size_t digit_count;
    uint32_t pending;
} Notebook;

static bool holds_text(const char *key) {
    static const char *const keys[] = {"source", "input",  "text",     "text/plain",
                                       "ename",  "evalue", "traceback"};
    for (size_t i = 0; i < ARRAY_COUNT(keys); i++)
        if (str_equal(key, keys[i]))
            return true;
    return false;
}

static void scan_structure(Notebook *notebook, char c) {
    if (c == '"') {
        notebook->place = IN_STRING;
        notebook->in_key = !notebook->in_array && !notebook->after_colon;
        notebook->key_length = 0;
    } else if (c == '[' || c == ']' || c == '{' || c == '}') {
        notebook->in_array = c == '[';
    }
    if (!is_space(c))
        notebook->after_colon = c == ':';
}

/* Writes what `c` completes to `text`, and returns its length. */
static size_t scan_string(Notebook *notebook, char c, char *text) {
    *text = c;
    if (notebook->place == IN_NUMERIC_ESCAPE) {
        notebook->digits[notebook->digit_count++] = c;
        if (notebook->digit_count < sizeof notebook->digits - 1)
            return 0;
        notebook->place = IN_STRING;
        uint32_t unit = (uint32_t)strtoul(notebook->digits, NULL, 16) & 0xffff;
        uint32_t code = utf16_combine(&notebook->pending, unit);
        return code ? utf8_encode(code == '\n' ? '\f' : code, text) : 0;
    }
    if (notebook->place == AFTER_BACKSLASH) {
        notebook->place = c == 'u' ? IN_NUMERIC_ESCAPE : IN_STRING;
        notebook->digit_count = 0;
        if (is_letter(c))
            *text = c == 'n' || c == 'r' ? '\f' : ' ';
        return c != 'u';
    }
    if (c == '\\') {
        notebook->place = AFTER_BACKSLASH;
        return 0;
    }
    if (c == '"') {
        notebook->place = BETWEEN_STRINGS;
        *text = '\f';
    }
    return 1;
}

static size_t scan(Notebook *notebook, char c, char *text) {
    *text = c;
    if (c == '\n') {
        /* No string holds a line feed, so the scan recovers from a damaged line. */
        notebook->place = BETWEEN_STRINGS;
        return 1;
    }
    if (notebook->place == BETWEEN_STRINGS) {
        scan_structure(notebook, c);
        return 0;
    }
    size_t length = scan_string(notebook, c, text);
    if (!notebook->in_key)
        return notebook->wanted ? length : 0;
    if (notebook->place == BETWEEN_STRINGS) {
        notebook->key[notebook->key_length] = '\0';
        notebook->wanted = holds_text(notebook->key);
    } else if (length && notebook->key_length < sizeof notebook->key - 1) {
        notebook->key[notebook->key_length++] = to_lower(*text);
    }
    return 0;
}

static int read_notebook(void *source, void *data, size_t size, size_t *got) {
    Notebook *notebook = source;
    ByteStream *json = notebook->json;
    size_t length = 0;
    while (size - length >= UTF8_LONGEST && (json->start < json->end || stream_look(json)))
        length += scan(notebook, json->data[json->start++], (char *)data + length);
    *got = length;
    return json->error;
}

/* One JSON object from the first byte on, whose first key is one of a notebook's. */
static bool is_notebook(Arena *arena, const char *bytes, size_t length) {
    enum { OPENING = 64 };
    static const char *const keys[] = {"\"cells\"", "\"metadata\"", "\"nbformat", "\"worksheets\""};
    const char *text = str_slice(arena, bytes, length < OPENING ? length : OPENING);
    text += strspn(text, " \t\r\n");
    if (*text != '{')
        return false;
    text += strspn(text, "{ \t\r\n");
    for (size_t i = 0; i < ARRAY_COUNT(keys); i++)
        if (str_starts(text, keys[i]))
            return memmem(bytes, length, "\"cell_type\"", strlen("\"cell_type\"")) ||
                   memmem(bytes, length, "\"nbformat\"", strlen("\"nbformat\"")) ||
                   memmem(bytes, length, "\"kernelspec\"", strlen("\"kernelspec\""));
    return false;
}

ByteStream *unwrap_notebook(Arena *arena, ByteStream *stream) {
    size_t length = stream_look(stream);
    if (!is_notebook(arena, stream_ahead(stream), length))
        return stream;
    Notebook *notebook = ARENA_NEW(arena, Notebook);
    notebook->json = stream;
    return stream_create(arena, read_notebook, notebook);
}
