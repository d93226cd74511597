#include "packaging/wheel.h"

#include "packaging/name.h"

#include <string.h>

#define NAME_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_."

static bool read_tags(Arena *arena, const char *text, StrList *tags) {
    *tags = str_split(arena, str_lower(arena, text), ".");
    return !strlist_contains(*tags, "");
}

const char *wheel_parse(Arena *arena, const char *file_name, Wheel *wheel) {
    static const char form[] = "a wheel's name has the form NAME-VERSION-PYTHON-ABI-PLATFORM.whl";
    *wheel = (Wheel){0};
    size_t dashes = str_count(file_name, '-');
    if (!str_ends(file_name, ".whl") || (dashes != 4 && dashes != 5))
        return form;
    const char *stem = str_slice(arena, file_name, strlen(file_name) - strlen(".whl"));
    const char **parts = str_split(arena, stem, "-").items, **tags = parts + dashes - 2;
    if (!*parts[0] || parts[0][strspn(parts[0], NAME_CHARACTERS)] || str_contains(parts[0], "__") ||
        (dashes == 5 && !is_digit(*parts[2])) || !read_tags(arena, tags[0], &wheel->pythons) ||
        !read_tags(arena, tags[1], &wheel->abis) || !read_tags(arena, tags[2], &wheel->platforms))
        return form;
    if (!pep440_parse(arena, parts[1], &wheel->version))
        return str_format(arena, "'%s' in the wheel's name is not a version", parts[1]);
    wheel->name = package_name_normal(arena, parts[0], strlen(parts[0]));
    return NULL;
}

/* cp311 gives 3.11, and py3 gives 3. */
static Version version_of_tag(const char *tag) {
    if ((!str_starts(tag, "cp") && !str_starts(tag, "py")) || !is_digit(tag[2]))
        return (Version){0};
    return version_of(tag[2] - '0', is_digit(tag[3]) ? version_parse(tag + 3).part[0] : -1, -1);
}

static bool serves_later_pythons(const Wheel *wheel, const char *tag) {
    return str_starts(tag, "py") || strlist_contains(wheel->abis, "abi3");
}

Truth wheel_fits_python(const Wheel *wheel, Version python) {
    if (python.count < 2)
        return UNKNOWN;
    FOR_EACH (tag, wheel->pythons) {
        Version built = version_of_tag(*tag);
        if (built.part[0] == python.part[0] &&
            (serves_later_pythons(wheel, *tag) ? !version_below(python, built)
                                               : version_agrees(python, built)))
            return YES;
    }
    return NO;
}

Version wheel_python(const Wheel *wheel) {
    bool one = wheel->pythons.count == 1 && !serves_later_pythons(wheel, *wheel->pythons.items);
    return one ? version_of_tag(*wheel->pythons.items) : (Version){0};
}

bool wheel_fits_platform(const Wheel *wheel, bool windows, bool arm) {
    FOR_EACH (tag, wheel->platforms) {
        bool for_linux = str_starts(*tag, "linux_") || str_starts(*tag, "manylinux");
        if (str_equal(*tag, "any") ||
            (windows ? str_equal(*tag, arm ? "win_arm64" : "win_amd64")
                     : for_linux && str_ends(*tag, arm ? "_aarch64" : "_x86_64")))
            return true;
    }
    return false;
}
