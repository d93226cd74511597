#include "packaging/dependency.h"

#include "packaging/name.h"
#include "packaging/url.h"

#include <string.h>

#define BLANKS " \t"

static const char *skip_blanks(const char *text) {
    return text + strspn(text, BLANKS);
}

static const char *take_name(Arena *arena, const char **at) {
    const char *start = skip_blanks(*at);
    size_t length = package_name_length(start);
    *at = skip_blanks(start + length);
    return length ? package_name_normal(arena, start, length) : NULL;
}

static const char *take_extras(Arena *arena, const char **at, StrList *extras) {
    if (**at != '[')
        return NULL;
    if (!strchr(*at, ']'))
        return "its [ is not closed";
    const char *name;
    do {
        ++*at;
        name = take_name(arena, at);
        if (name)
            VEC_PUSH(arena, *extras, name);
    } while (name && **at == ',');
    if (**at != ']' || (!name && extras->count))
        return "its [ ] must hold names with commas between them";
    *at = skip_blanks(*at + 1);
    return NULL;
}

static const char *take_specifier(Arena *arena, const char **at, Specifier *specifier) {
    bool enclosed = **at == '(';
    const char *start = *at + enclosed;
    size_t length = strcspn(start, enclosed ? ")" : ";");
    if (enclosed && !start[length])
        return "its ( is not closed";
    *at = skip_blanks(start + length + enclosed);
    return specifier_parse(arena, str_slice(arena, start, length), specifier);
}

static const char *file_name(Arena *arena, const char *url) {
    StrList segments = url_segments(arena, url);
    return segments.count ? segments.items[segments.count - 1] : "";
}

static const char *read_wheel(Arena *arena, Dependency *dependency) {
    const char *file = file_name(arena, dependency->url);
    if (!str_ends(file, ".whl"))
        return NULL;
    Wheel *wheel = ARENA_NEW(arena, Wheel);
    const char *problem = wheel_parse(arena, file, wheel);
    dependency->wheel = problem ? NULL : wheel;
    return problem;
}

static const char *take_url(Arena *arena, const char **at, Dependency *dependency) {
    const char *start = skip_blanks(*at + 1);
    size_t length = strcspn(start, BLANKS);
    if (!length)
        return "a URL must follow its @";
    dependency->url = str_slice(arena, start, length);
    *at = skip_blanks(start + length);
    read_wheel(arena, dependency);
    return NULL;
}

const char *dependency_parse(Arena *arena, const char *text, Dependency *dependency) {
    *dependency = (Dependency){take_name(arena, &text)};
    if (!dependency->name)
        return "it does not start with a package's name";
    const char *problem = take_extras(arena, &text, &dependency->extras);
    if (!problem)
        problem = *text == '@' ? take_url(arena, &text, dependency)
                               : take_specifier(arena, &text, &dependency->specifier);
    if (problem || !*text)
        return problem;
    return *text == ';' ? marker_parse(arena, text + 1, &dependency->marker)
                        : "only a semicolon and a marker may follow its version or URL";
}

static bool is_archive(const char *file) {
    static const char *const endings[] = {".whl", ".zip",     ".tar",   ".tar.gz",
                                          ".tgz", ".tar.bz2", ".tar.xz"};
    for (size_t i = 0; i < ARRAY_COUNT(endings); i++)
        if (str_ends(file, endings[i]))
            return true;
    return false;
}

/* `text` has no marker. */
static bool is_location(Arena *arena, const char *text) {
    Dependency named;
    if (url_has_scheme(text) || *text == '.')
        return true;
    dependency_parse(arena, text, &named);
    return !named.url &&
           (strpbrk(text, "/\\") || is_archive(str_slice(arena, text, strcspn(text, "["))));
}

/* NAME-1.0.tar.gz. An archive of a repository is called after a branch or a tag instead. */
static const char *name_of_archive(Arena *arena, const char *file) {
    const char *dash = strrchr(file, '-');
    return is_archive(file) && dash && dash > file && is_digit(dash[1]) && str_count(dash, '.') > 1
               ? package_name_normal(arena, file, (size_t)(dash - file))
               : NULL;
}

static const char *read_location(Arena *arena, const char *text, Dependency *dependency) {
    const char *fragment = strchr(text, '#');
    const char *egg =
        str_starts(fragment, "#egg=") ? fragment + strlen("#egg=") : str_after(fragment, "&egg=");
    const char *extras = !egg && str_ends(text, "]") ? strrchr(text, '[') : NULL;
    *dependency =
        (Dependency){.url = extras ? str_slice(arena, text, (size_t)(extras - text)) : text};
    const char *problem = read_wheel(arena, dependency);
    if (egg) {
        dependency->name = take_name(arena, &egg);
        extras = egg;
    }
    if (dependency->wheel)
        dependency->name = dependency->wheel->name;
    else if (!dependency->name && !problem)
        dependency->name = name_of_archive(arena, file_name(arena, dependency->url));
    return problem || !extras ? problem : take_extras(arena, &extras, &dependency->extras);
}

const char *dependency_parse_pip(Arena *arena, const char *text, Dependency *dependency) {
    text = str_trim(arena, text);
    /* A URL may hold a semicolon, so pip wants a space after the one that ends it. */
    const char *end = url_has_scheme(text) ? strstr(text, "; ") : strchr(text, ';');
    end = end ? end : strstr(text, " ;");
    const char *subject =
        end ? str_trim(arena, str_slice(arena, text, (size_t)(end - text))) : text;
    const char *marker = end ? skip_blanks(strchr(end, ';') + 1) : "";
    const char *problem = is_location(arena, subject)
                              ? read_location(arena, subject, dependency)
                              : dependency_parse(arena, subject, dependency);
    if (!problem && dependency->url && !dependency->wheel)
        problem = read_wheel(arena, dependency);
    if (!problem && dependency->wheel && !str_equal(dependency->wheel->name, dependency->name))
        problem = str_format(arena, "its wheel is one of %s", dependency->wheel->name);
    return problem || !*marker ? problem : marker_parse(arena, marker, &dependency->marker);
}
