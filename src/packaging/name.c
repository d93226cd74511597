#include "packaging/name.h"

#include "base/path.h"

#include <string.h>

static bool is_separator(char c) {
    return c == '-' || c == '_' || c == '.';
}

size_t package_name_length(const char *text) {
    size_t length = 0;
    for (size_t i = 0; is_letter(text[i]) || is_digit(text[i]) || (i && is_separator(text[i])); i++)
        if (text[i] != '-' && text[i] != '.')
            length = i + 1;
    return length;
}

const char *package_name_normal(Arena *arena, const char *name, size_t length) {
    char *normal = arena_alloc(arena, length + 1), *end = normal;
    for (size_t i = 0; i < length; i++)
        if (!is_separator(name[i]))
            *end++ = to_lower(name[i]);
        else if (!i || !is_separator(name[i - 1]))
            *end++ = '-';
    return normal;
}

const char *conda_package_name(Arena *arena, const char *record) {
    char *name = str_copy(arena, path_name(record));
    for (int i = 0; i < 2 && strrchr(name, '-'); i++)
        *strrchr(name, '-') = '\0';
    return name;
}
