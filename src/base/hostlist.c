#include "base/hostlist.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_DIGITS = 9, LONGEST_NAME = 255 };

static const char digits[] = "0123456789";

static bool is_number(const char *text) {
    return *text && strlen(text) <= MOST_DIGITS && !text[strspn(text, digits)];
}

/* `rest` may hold more brackets: rack[1-2]node[1-8]. */
static bool expand(Arena *arena, const char *start, const char *rest, StrList *names) {
    int plain = (int)strcspn(rest, "[]");
    const char *stem = str_format(arena, "%s%.*s", start, plain, rest), *end = strchr(rest, ']');
    if (strlen(stem) > LONGEST_NAME)
        return false;
    if (!rest[plain]) {
        VEC_PUSH(arena, *names, stem);
        return names->count <= MOST_HOSTS;
    }
    if (!end || end == rest + plain)
        return false;
    const char *inside = rest + plain + 1;
    StrList ranges = str_split(arena, str_slice(arena, inside, (size_t)(end - inside)), ",");
    FOR_EACH (range, ranges) {
        StrList ends = str_split(arena, str_trim(arena, *range), "-");
        const char *first = ends.items[0], *last = ends.items[ends.count - 1];
        long low = strtol(first, NULL, 10), high = strtol(last, NULL, 10);
        if (ends.count > 2 || !is_number(first) || !is_number(last) || low > high)
            return false;
        for (long number = low; number <= high; number++)
            if (!expand(arena, str_format(arena, "%s%0*ld", stem, (int)strlen(first), number),
                        end + 1, names))
                return false;
    }
    return true;
}

bool hostlist_expand(Arena *arena, const char *text, StrList *names) {
    while (*text) {
        size_t length = 0;
        for (bool inside = false; text[length]; length++) {
            char c = text[length];
            if (!inside && (c == ',' || c == ';' || is_space(c)))
                break;
            inside = c == '[' || (inside && c != ']');
        }
        if (length && !expand(arena, "", str_slice(arena, text, length), names))
            return false;
        text += length + (text[length] != '\0');
    }
    return true;
}

static size_t stem_length(const char *name) {
    size_t length = strlen(name), stem = length;
    while (stem && length - stem < MOST_DIGITS && is_digit(name[stem - 1]))
        stem--;
    return stem;
}

static int compare_hosts(const void *left, const void *right) {
    const char *a = *(const char *const *)left, *b = *(const char *const *)right;
    size_t a_stem = stem_length(a), b_stem = stem_length(b);
    int order = memcmp(a, b, a_stem < b_stem ? a_stem : b_stem);
    if (order || a_stem != b_stem)
        return order ? order : a_stem < b_stem ? -1 : 1;
    return strlen(a) == strlen(b) ? strcmp(a, b) : strlen(a) < strlen(b) ? -1 : 1;
}

void hostlist_sort(StrList *names) {
    if (names->count)
        qsort((void *)names->items, names->count, sizeof *names->items, compare_hosts);
}

static bool same_stem(const char *a, const char *b, size_t stem) {
    return a[stem] && stem_length(b) == stem && b[stem] && strncmp(a, b, stem) == 0;
}

static bool follows(Arena *arena, const char *number, const char *next) {
    long value = strtol(number, NULL, 10);
    return str_equal(str_format(arena, "%0*ld", (int)strlen(number), value + 1), next);
}

static const char *fold_numbers(Arena *arena, const char *const *names, size_t count, size_t stem) {
    Buffer text = {arena};
    buffer_add_bytes(&text, names[0], stem);
    for (size_t first = 0, last = 0; first < count; first = ++last) {
        while (last + 1 < count && follows(arena, names[last] + stem, names[last + 1] + stem))
            last++;
        buffer_format(&text, "%c%s", first ? ',' : '[', names[first] + stem);
        if (last > first)
            buffer_format(&text, "-%s", names[last] + stem);
    }
    buffer_add(&text, "]");
    return buffer_text(&text);
}

StrList hostlist_fold(Arena *arena, StrList names) {
    StrList folded = {0};
    for (size_t first = 0, next = 1; first < names.count; first = next++) {
        const char *name = names.items[first];
        size_t stem = stem_length(name);
        while (next < names.count && same_stem(name, names.items[next], stem))
            next++;
        VEC_PUSH(arena, folded,
                 next - first > 1 ? fold_numbers(arena, names.items + first, next - first, stem)
                                  : name);
    }
    return folded;
}
