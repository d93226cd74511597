#include "facts/snapshot_text.h"

#include "base/decode.h"
#include "base/map.h"
#include "facts/shape.h"
#include "facts/snapshot.h"

#include <string.h>

#define DAMAGED "is not a whole snapshot but a damaged one: "

enum { LONGEST_KEY = 40 };

static const char blanks[] = " \t\r\n";

/* Copies the next key to `key`, and returns what follows it, or NULL. Its closing quote may be
 * escaped or followed by a colour code, as in a snapshot that no JSON parser would take. */
static const char *next_key(const char *text, char key[LONGEST_KEY]) {
    while ((text = strchr(text, '"'))) {
        size_t length = 0;
        for (text++; is_letter(text[length]) || is_digit(text[length]) || text[length] == '_';)
            length++;
        const char *quote = text + length + (text[length] == '\\');
        if (!length || length >= LONGEST_KEY || *quote != '"')
            continue;
        const char *next = quote + 1 + (quote[1] == ' ');
        if (*next != ':' && *next != '\033')
            continue;
        memcpy(key, text, length);
        key[length] = '\0';
        return next;
    }
    return NULL;
}

static bool shape_has_key(const Shape *shape, const char *key) {
    if (shape->kind == SHAPE_LIST)
        return shape_has_key(shape->item, key);
    for (size_t i = 0; shape->kind == SHAPE_RECORD && i < shape->count; i++)
        if (str_equal(shape->fields[i].key, key) || shape_has_key(shape->fields[i].shape, key))
            return true;
    return false;
}

static bool is_snapshot_key(const char *key) {
    return str_equal(key, SNAPSHOT_KEY) || shape_has_key(&snapshot_shape, key);
}

bool snapshot_key_in(const char *text) {
    char key[LONGEST_KEY];
    while ((text = next_key(text, key)))
        if (is_snapshot_key(key))
            return true;
    return false;
}

size_t snapshot_count(const char *text) {
    size_t count = 0;
    while ((text = str_after(text, "\"" SNAPSHOT_KEY)))
        count += *text == '"' || *text == '\\';
    return count;
}

/* A part that lacks the key of the format is known by its other keys. Other JSON shares a few, such
 * as "name", so it takes many, or nothing else and a lost brace. */
static bool is_part(const char *text) {
    enum { MANY = 8, FEW = 3, MOST_LOOKED_UP = 256 };
    Arena *scratch = arena_create();
    Map seen = {0};
    size_t known = 0;
    char key[LONGEST_KEY];
    for (const char *at = text; seen.count < MOST_LOOKED_UP && (at = next_key(at, key));) {
        if (map_get(&seen, key))
            continue;
        char *copy = str_copy(scratch, key);
        map_set(scratch, &seen, copy, copy);
        known += is_snapshot_key(key);
    }
    arena_destroy(scratch);
    if (known >= MANY)
        return known * 8 >= seen.count * 7;
    return known >= FEW && known == seen.count && str_count(text, '{') != str_count(text, '}');
}

bool snapshot_sighted(const char *text) {
    for (const char *at = text; (at = strstr(at, "\"" SNAPSHOT_KEY)); at++) {
        const char *before = at;
        while (before > text && strchr(" \t\r\n>\\", before[-1]))
            before--;
        if (before > text && (before[-1] == '{' || before[-1] == ','))
            return true;
    }
    return is_part(text);
}

size_t margin_length(const char *line) {
    static const char no_break_space[] = "\u00a0", byte_order_mark[] = "\ufeff";
    for (const char *at = line;;) {
        at += strspn(at, " \t>");
        if (str_starts(at, no_break_space))
            at += strlen(no_break_space);
        else if (str_starts(at, byte_order_mark))
            at += strlen(byte_order_mark);
        else
            return (size_t)(at - line);
    }
}

/* The closing quote of the string that opens at `at`, or the end of its line. */
static const char *string_end(const char *at) {
    at++;
    while (*(at += strcspn(at, "\"\\\r\n")) == '\\')
        at += at[1] && at[1] != '\r' && at[1] != '\n' ? 2 : 1;
    return at;
}

/* Looks for the object that has the key of the format. Braces are matched and no more, since what
 * surrounds it is no JSON. `*broken` is the first line end that lies within a string. */
static bool find_object(const char *text, TextRange *range, const char **broken) {
    enum { DEEPEST = 64 };
    const char *open[DEEPEST];
    size_t depth = 0, marked = 0;
    for (const char *at = text; *(at += strcspn(at, depth ? "{}\"" : "{"));) {
        if (*at == '"') {
            marked = !marked && str_starts(at, "\"" SNAPSHOT_KEY "\"") ? depth : marked;
            at = string_end(at);
            if (*at != '"') {
                *broken = *broken ? *broken : at;
                depth = marked = 0;
                continue;
            }
        } else if (*at == '{') {
            if (depth == DEEPEST)
                depth = marked = 0;
            open[depth++] = at;
        } else if (depth && depth-- == marked) {
            *range = (TextRange){(size_t)(open[depth] - text), (size_t)(at + 1 - text)};
            return true;
        }
        at++;
    }
    return false;
}

const char *snapshot_locate(Arena *arena, const char *text, size_t length, TextRange *range) {
    *range = (TextRange){0, length};
    size_t count = snapshot_count(text);
    const char *broken = NULL;
    bool found = find_object(text, range, &broken);
    if (found && count > 1)
        return str_format(arena, "holds %zu snapshots, not one; `whycuda fleet` reads several",
                          count);
    if (found) {
        bool alone = strspn(text, blanks) == range->start &&
                     !text[range->end + strspn(text + range->end, blanks)];
        return !alone &&
                       (is_part(str_slice(arena, text, range->start)) || is_part(text + range->end))
                   ? "holds a snapshot and a part of another"
                   : NULL;
    }
    bool other_json = !count && !broken && text[strspn(text, blanks)] == '{' &&
                      str_count(text, '{') == str_count(text, '}');
    if (other_json || !snapshot_sighted(text))
        return NULL;
    if (str_contains(text, "\\\"" SNAPSHOT_KEY) || str_contains(text, "\"\033["))
        return DAMAGED "it is escaped or coloured, and so no JSON";
    if (broken && snapshot_key_in(broken))
        return DAMAGED "a line breaks within it, as when a terminal or a mail program wraps it";
    return DAMAGED "a part of it is missing, as when it is cut short";
}

const char *snapshot_json(Arena *arena, const char *text, TextRange range) {
    char *json = decode_lines(arena, text, range.end);
    size_t start = strlen(decode_lines(arena, text, range.start));
    for (size_t i = 0; i < start; i++)
        json[i] = json[i] == '\n' ? '\n' : ' ';
    for (char *line = json; (line = strchr(line, '\n'));) {
        line++;
        memset(line, ' ', margin_length(line));
    }
    return json;
}
