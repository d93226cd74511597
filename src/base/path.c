#include "base/path.h"

#include <string.h>

const char *path_join(Arena *arena, const char *directory, const char *name) {
    if (*name == '/' || !*directory)
        return name;
    char *path = arena_alloc(arena, strlen(directory) + strlen(name) + 2);
    char *end = stpcpy(path, directory);
    stpcpy(stpcpy(end, end[-1] == '/' ? "" : "/"), name);
    return path;
}

const char *path_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *path_parent(Arena *arena, const char *path) {
    const char *slash = strrchr(path, '/');
    if (!slash)
        return ".";
    return slash == path ? "/" : str_slice(arena, path, (size_t)(slash - path));
}

const char *path_normalize(Arena *arena, const char *path) {
    StrList parts = str_words(arena, path, "/");
    bool absolute = *path == '/';
    size_t kept = 0;
    FOR_EACH (part, parts) {
        bool up = str_equal(*part, "..");
        if (up && kept && !str_equal(parts.items[kept - 1], ".."))
            kept--;
        else if (!str_equal(*part, ".") && !(up && absolute))
            parts.items[kept++] = *part;
    }
    parts.count = kept;
    if (!kept)
        return absolute ? "/" : ".";
    return str_format(arena, "%s%s", absolute ? "/" : "", str_join(arena, parts, "/"));
}

bool path_within(const char *path, const char *directory) {
    if (!str_starts(path, directory))
        return false;
    char next = path[strlen(directory)];
    return next == '\0' || next == '/' || str_ends(directory, "/");
}

/* Passes over 12 in x12.so and _cu12 in x_cu12.so, but not over the 2 of conv2d. */
static const char *after_build_mark(const char *at) {
    for (;;) {
        bool tagged = *at && strchr("_-.", *at) && str_starts(at + 1, "cu") && is_digit(at[3]);
        const char *end = at + (tagged ? 3 : 0);
        while (is_digit(*end))
            end++;
        bool in_word = end == at + 1 && is_letter(*end);
        if (end == at || in_word)
            return at;
        at = end;
    }
}

const char *path_without_numbers(Arena *arena, const char *path) {
    char *copy = str_copy(arena, path), *end = copy;
    for (const char *at = path; *(at = after_build_mark(at));)
        *end++ = *at++;
    *end = '\0';
    return copy;
}

bool paths_are_variants(const char *a, const char *b) {
    for (;; a++, b++) {
        a = after_build_mark(a);
        b = after_build_mark(b);
        if (*a != *b || !*a)
            return *a == *b;
    }
}
