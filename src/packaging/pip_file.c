#include "packaging/pip_file.h"

#include <string.h>

#define BLANKS " \t"

enum { LONGEST_LINE = 1 << 20 };

typedef struct {
    const char *name;
    char letter;
    bool takes_value;
    PipOptionKind kind;
} Option;

static const Option options[] = {
    {"--requirement", 'r', true, PIP_INCLUDE},
    {"--constraint", 'c', true, PIP_CONSTRAINTS},
    {"--editable", 'e', true, PIP_EDITABLE},
    {"--index-url", 'i', true, PIP_INDEX},
    {"--pypi-url", 0, true, PIP_INDEX},
    {"--extra-index-url", 0, true, PIP_EXTRA_INDEX},
    {"--find-links", 'f', true, PIP_FIND_LINKS},
    {"--no-index", 0, false, PIP_NO_INDEX},
    {"--pre", 0, false, PIP_PRE},
    {"--all-releases", 0, true, PIP_PRE},
    {"--no-binary", 0, true, PIP_NO_BINARY},
    {"--only-binary", 0, true, PIP_HARMLESS},
    {"--only-final", 0, true, PIP_HARMLESS},
    {"--prefer-binary", 0, false, PIP_HARMLESS},
    {"--require-hashes", 0, false, PIP_HARMLESS},
    {"--trusted-host", 0, true, PIP_HARMLESS},
    {"--use-feature", 0, true, PIP_HARMLESS},
    {"--hash", 0, true, PIP_HARMLESS},
    {"--config-settings", 'C', true, PIP_HARMLESS},
    {"--global-option", 0, true, PIP_HARMLESS},
    {"--install-option", 0, true, PIP_HARMLESS},
};

/* Of the line end that `text` starts with, by Python's str.splitlines(); or 0. */
static size_t line_end_length(const char *text) {
    if (*text == '\r')
        return text[1] == '\n' ? 2 : 1;
    if (*text && strchr("\n\v\f\x1c\x1d\x1e", *text))
        return 1;
    if (str_starts(text, "\xc2\x85"))
        return 2;
    return str_starts(text, "\xe2\x80\xa8") || str_starts(text, "\xe2\x80\xa9") ? 3 : 0;
}

/* Of the space that `text` starts with; or 0. A web page leaves no-break and zero-width spaces, and
 * joining files leaves a byte-order mark. */
static size_t space_length(const char *text) {
    if (*text == ' ' || *text == '\t')
        return 1;
    if (str_starts(text, "\xc2\xa0"))
        return 2;
    return str_starts(text, "\xef\xbb\xbf") || str_starts(text, "\xe2\x80\x8b") ||
                   str_starts(text, "\xe3\x80\x80")
               ? 3
               : 0;
}

/* Adds one line of the file, less its comment. Returns whether the next one continues it. */
static bool add_line(PipFile *file, Buffer *joined, bool *in_comment) {
    const char *at = file->rest;
    bool after_space = true, blank = true, only_comment = false, continued = false;
    while (*at && !line_end_length(at)) {
        size_t space = space_length(at);
        if (*at == '#' && after_space) {
            *in_comment = true;
            only_comment |= blank;
        }
        if (!*in_comment && (!space || joined->length) && joined->length <= LONGEST_LINE)
            buffer_add_bytes(joined, space ? " " : at, 1);
        continued = space ? continued : *at == '\\';
        after_space = space;
        blank &= after_space;
        at += space ? space : 1;
    }
    file->rest = at + line_end_length(at);
    file->lines_read++;
    if (continued && !*in_comment && joined->length <= LONGEST_LINE) {
        while (joined->data[--joined->length] != '\\')
            continue;
        joined->data[joined->length] = '\0';
    }
    return continued && !only_comment && *file->rest;
}

static const char *expanded(Arena *arena, Variables variables, PipLine *line) {
    Buffer result = {arena};
    const char *at = line->text;
    for (const char *start; result.length <= LONGEST_LINE && (start = str_after(at, "${"));) {
        size_t length = strspn(start, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_");
        const char *name = length && start[length] == '}' ? str_slice(arena, start, length) : NULL;
        const char *value = name ? variables_get(variables, name) : NULL;
        bool set = value && *value;
        buffer_add_bytes(&result, at, (size_t)(start - at) - (set ? strlen("${") : 0));
        buffer_add(&result, set ? value : "");
        at = set ? start + length + 1 : start;
        if (!set && !line->unset)
            line->unset = name;
    }
    buffer_add(&result, at);
    return buffer_text(&result);
}

/* As Python's shlex.split(). False where a quote or an escape is left open. */
static bool split_words(Arena *arena, const char *text, StrList *words) {
    char *word = arena_alloc(arena, strlen(text) + 1), *end = word;
    for (text += strspn(text, BLANKS); *text; text += strspn(text, BLANKS)) {
        char quote = 0;
        for (; *text && (quote || !strchr(BLANKS, *text)); text++) {
            if (*text == '\\' && (!quote || (quote == '"' && strchr("\"\\", text[1])))) {
                if (!*++text)
                    return false;
                *end++ = *text;
            } else if (quote ? *text == quote : *text == '"' || *text == '\'') {
                quote = (char)(quote ? 0 : *text);
            } else {
                *end++ = *text;
            }
        }
        if (quote)
            return false;
        VEC_PUSH(arena, *words, word);
        word = ++end;
    }
    return true;
}

/* A long option may be cut short, as long as it stays the start of only one. */
static const Option *find_option(const char *name) {
    const Option *found = NULL;
    size_t matches = 0;
    for (const Option *option = options; option < options + ARRAY_COUNT(options); option++) {
        if (name[1] == '-' ? str_equal(option->name, name) : name[1] && option->letter == name[1])
            return option;
        if (name[1] == '-' && str_starts(option->name, name)) {
            found = option;
            matches++;
        }
    }
    return matches == 1 ? found : NULL;
}

static const char *read_options(Arena *arena, const char *text, PipLine *line) {
    StrList words = {0};
    if (!split_words(arena, text, &words))
        return "a quote is not closed";
    for (size_t i = 0; i < words.count; i++) {
        const char *word = words.items[i];
        if (*word != '-')
            continue;
        bool is_long = word[1] == '-';
        const char *name = str_slice(arena, word, strcspn(word, "="));
        const char *value = is_long ? str_after(word, "=") : word[1] && word[2] ? word + 2 : NULL;
        const Option *option = find_option(name);
        if (!option)
            return str_format(arena, "pip has no option %s in a requirements file", name);
        if (option->takes_value && !value && i + 1 < words.count)
            value = words.items[++i];
        if (option->takes_value != (value != NULL))
            return str_format(arena, "%s %s value", name, value ? "takes no" : "needs a");
        if (option->kind == PIP_EDITABLE && !line->requirement) {
            line->requirement = value;
            line->editable = true;
        } else if (option->kind != PIP_HARMLESS) {
            VEC_PUSH(arena, line->options, (PipOption){option->kind, value});
        }
    }
    return NULL;
}

bool pip_file_next(Arena *arena, PipFile *file, PipLine *line) {
    Buffer joined = {arena};
    *line = (PipLine){0};
    while (!joined.length && *file->rest) {
        line->number = file->lines_read + 1;
        for (bool in_comment = false; add_line(file, &joined, &in_comment);)
            continue;
    }
    if (!joined.length)
        return false;
    line->text = str_trim(arena, buffer_text(&joined));
    const char *text = expanded(arena, file->variables, line);
    if (joined.length > LONGEST_LINE || strlen(text) > LONGEST_LINE) {
        line->problem = "the line is longer than the limit of 1 MiB";
        return true;
    }
    const char *dash = *text == '-' ? text : strstr(text, " -");
    if (dash != text)
        line->requirement =
            dash ? str_trim(arena, str_slice(arena, text, (size_t)(dash - text))) : text;
    line->problem = dash ? read_options(arena, dash, line) : NULL;
    if (line->requirement)
        line->options.count = 0;
    return true;
}
