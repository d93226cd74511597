/* Lets tests/cli/test_packaging.py question src/packaging. Each line of standard input is a JSON
 * array of a question's name and its arguments; each answer is a line of JSON, which is null for
 * what is refused. */
#include "packaging/dependency.h"
#include "packaging/pip_file.h"

#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>

static const char *text_at(const json_t *question, size_t index) {
    return json_string_value(json_array_get(question, index));
}

static json_t *list_of(StrList list) {
    json_t *array = json_array();
    FOR_EACH (item, list)
        json_array_append_new(array, json_string(*item));
    return array;
}

static json_t *truth_of(Truth truth) {
    return truth == UNKNOWN ? json_string("unknown") : json_boolean(truth == YES);
}

static json_t *version(Arena *arena, const json_t *question) {
    PackageVersion read;
    if (!pep440_parse(arena, text_at(question, 1), &read))
        return NULL;
    return json_pack("[sb]", pep440_text(arena, &read), pep440_is_prerelease(&read));
}

static json_t *order(Arena *arena, const json_t *question) {
    PackageVersion a, b;
    if (!pep440_parse(arena, text_at(question, 1), &a) ||
        !pep440_parse(arena, text_at(question, 2), &b))
        return NULL;
    return json_integer(pep440_compare(&a, &b));
}

static json_t *contains(Arena *arena, const json_t *question) {
    Specifier specifier;
    PackageVersion read;
    if (specifier_parse(arena, text_at(question, 1), &specifier) ||
        !pep440_parse(arena, text_at(question, 2), &read))
        return NULL;
    return json_pack("[bb]", specifier_contains(arena, specifier, &read),
                     specifier_invites_prereleases(specifier));
}

static json_t *series(Arena *arena, const json_t *question) {
    return truth_of(specifier_series(arena, specifier_read(arena, text_at(question, 1)),
                                     version_parse(text_at(question, 2))));
}

/* The marker, whether it is Windows, whether it is Arm (or null), the Python, and the extras. */
static json_t *marker(Arena *arena, const json_t *question) {
    const Marker *read;
    const json_t *arm = json_array_get(question, 3);
    MarkerEnvironment environment = marker_environment(json_is_true(json_array_get(question, 2)),
                                                       json_is_null(arm)   ? UNKNOWN
                                                       : json_is_true(arm) ? YES
                                                                           : NO,
                                                       version_parse(text_at(question, 4)));
    environment.extras = str_words(arena, text_at(question, 5), ",");
    if (marker_parse(arena, text_at(question, 1), &read))
        return NULL;
    return truth_of(marker_evaluate(arena, read, &environment));
}

static json_t *describe(Arena *arena, const Dependency *read) {
    return json_pack("[s?oss?b]", read->name, list_of(read->extras),
                     specifier_text(arena, read->specifier), read->url, read->marker != NULL);
}

static json_t *requirement(Arena *arena, const json_t *question) {
    Dependency read;
    return dependency_parse(arena, text_at(question, 1), &read) ? NULL : describe(arena, &read);
}

static json_t *pip_requirement(Arena *arena, const json_t *question) {
    Dependency read;
    return dependency_parse_pip(arena, text_at(question, 1), &read) ? NULL : describe(arena, &read);
}

/* The file's name, and a Python. */
static json_t *wheel(Arena *arena, const json_t *question) {
    Wheel read;
    if (wheel_parse(arena, text_at(question, 1), &read))
        return NULL;
    return json_pack("[sso]", read.name, pep440_text(arena, &read.version),
                     truth_of(wheel_fits_python(&read, version_parse(text_at(question, 2)))));
}

/* The text, and variables with spaces between them. */
static json_t *file(Arena *arena, const json_t *question) {
    static const char *const kinds[] = {
        "requirements", "constraints", "index_url", "extra_index_urls",
        "find_links",   "no_index",    "pre",       "no_binary"};
    PipFile lines = {text_at(question, 1), str_words(arena, text_at(question, 2), " ")};
    json_t *answer = json_array();
    for (PipLine line; pip_file_next(arena, &lines, &line);) {
        if (line.problem) {
            json_decref(answer);
            return NULL;
        }
        json_t *options = json_object();
        FOR_EACH (option, line.options)
            json_object_set_new(options, kinds[option->kind],
                                option->value ? json_string(option->value) : json_true());
        json_array_append_new(answer, json_pack("[is?bo]", (int)line.number, line.requirement,
                                                line.editable, options));
    }
    return answer;
}

int main(void) {
    static const struct {
        const char *name;
        json_t *(*answer)(Arena *, const json_t *);
    } questions[] = {{"version", version},
                     {"order", order},
                     {"contains", contains},
                     {"series", series},
                     {"marker", marker},
                     {"requirement", requirement},
                     {"pip_requirement", pip_requirement},
                     {"wheel", wheel},
                     {"file", file}};
    for (json_t *question; (question = json_loadf(stdin, JSON_DISABLE_EOF_CHECK, NULL));) {
        Arena *arena = arena_create();
        json_t *answer = NULL;
        for (size_t i = 0; i < ARRAY_COUNT(questions); i++)
            if (str_equal(text_at(question, 0), questions[i].name))
                answer = questions[i].answer(arena, question);
        json_dumpf(answer ? answer : json_null(), stdout, JSON_ENCODE_ANY | JSON_ENSURE_ASCII);
        putchar('\n');
        json_decref(answer);
        json_decref(question);
        arena_destroy(arena);
    }
    return EXIT_SUCCESS;
}
