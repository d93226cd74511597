#include "packaging/marker.h"

#include "packaging/name.h"
#include "packaging/specifier.h"

#include <stddef.h>
#include <string.h>

enum { DEEPEST = 32 };

typedef enum {
    HOLDS_TEXT,
    HOLDS_RELEASE,
    HOLDS_SERIES,
    HOLDS_PYTHON,
    HOLDS_EXTRA,
    HOLDS_NAMES
} Holds;

typedef struct {
    const char *name;
    Holds holds;
    size_t offset; /* in a MarkerEnvironment, for a text, a release or names */
} Variable;

#define FIELD(name) offsetof(MarkerEnvironment, name)
static const Variable variables[] = {
    {"os_name", HOLDS_TEXT, FIELD(os_name)},
    {"sys_platform", HOLDS_TEXT, FIELD(sys_platform)},
    {"platform_system", HOLDS_TEXT, FIELD(platform_system)},
    {"platform_machine", HOLDS_TEXT, FIELD(platform_machine)},
    {"platform_version", HOLDS_TEXT, FIELD(platform_version)},
    {"platform_release", HOLDS_RELEASE, FIELD(platform_release)},
    {"implementation_name", HOLDS_TEXT, FIELD(implementation_name)},
    {"platform_python_implementation", HOLDS_TEXT, FIELD(platform_python_implementation)},
    {"python_implementation", HOLDS_TEXT, FIELD(platform_python_implementation)},
    {"python_version", HOLDS_SERIES},
    {"python_full_version", HOLDS_PYTHON},
    {"implementation_version", HOLDS_PYTHON},
    {"extra", HOLDS_EXTRA},
    {"extras", HOLDS_NAMES, FIELD(extras)},
    {"dependency_groups", HOLDS_NAMES, FIELD(groups)},
};

/* A comparison, or else parts of which all or any must hold. */
struct Marker {
    const Variable *variable;
    const char *comparison, *literal;
    bool reversed; /* the literal stands on the left */
    VEC(const Marker *) parts;
    bool any;
};

MarkerEnvironment marker_environment(bool windows, Truth arm, Version python) {
    static const char *const machines[2][3] = {{[NO] = "x86_64", [YES] = "aarch64"},
                                               {[NO] = "AMD64", [YES] = "ARM64"}};
    return (MarkerEnvironment){.os_name = windows ? "nt" : "posix",
                               .sys_platform = windows ? "win32" : "linux",
                               .platform_system = windows ? "Windows" : "Linux",
                               .platform_machine = machines[windows][arm],
                               .implementation_name = "cpython",
                               .platform_python_implementation = "CPython",
                               .python = python};
}

typedef struct {
    Arena *arena;
    const char *at;
    bool of_lock;
    const char *problem;
} Parser;

static void fail(Parser *parser, const char *problem) {
    parser->problem = parser->problem ? parser->problem : problem;
}

static bool take(Parser *parser, const char *token) {
    parser->at += strspn(parser->at, " \t");
    if (!str_starts(parser->at, token))
        return false;
    const char *next = parser->at + strlen(token);
    if (is_letter(*token) && (is_letter(*next) || is_digit(*next) || *next == '_'))
        return false;
    parser->at = next;
    return true;
}

static void read_operand(Parser *parser, Marker *marker) {
    const char *quote = take(parser, "'") ? "'" : take(parser, "\"") ? "\"" : NULL;
    size_t length = quote ? strcspn(parser->at, quote) : package_name_length(parser->at);
    const char *text = str_slice(parser->arena, parser->at, length);
    parser->at += length;
    if (quote) {
        marker->literal = text;
        if (!take(parser, quote))
            fail(parser, "a quote in its marker is not closed");
        return;
    }
    /* PEP 345 wrote os.name. */
    const char *name = str_replace(parser->arena, text, ".", "_");
    for (size_t i = 0; i < ARRAY_COUNT(variables); i++)
        if (str_equal(name, variables[i].name) &&
            (parser->of_lock || variables[i].holds != HOLDS_NAMES)) {
            marker->variable = &variables[i];
            return;
        }
    fail(parser, length ? str_format(parser->arena,
                                     "'%s' in its marker is neither a variable nor in quotes", text)
                        : "its marker lacks a variable or a quoted value");
}

static const Marker *read_comparison(Parser *parser) {
    static const char *const comparisons[] = {"===", "==", "!=", "~=", "<=", ">=", "<", ">", "in"};
    Marker *marker = ARENA_NEW(parser->arena, Marker);
    read_operand(parser, marker);
    marker->reversed = !marker->variable;
    for (size_t i = 0; i < ARRAY_COUNT(comparisons) && !marker->comparison; i++)
        if (take(parser, comparisons[i]))
            marker->comparison = comparisons[i];
    if (!marker->comparison && take(parser, "not") && take(parser, "in"))
        marker->comparison = "not in";
    if (!marker->comparison)
        fail(parser, "its marker lacks a comparison, such as ==");
    read_operand(parser, marker);
    if (!marker->variable || !marker->literal)
        fail(parser, "its marker must compare a variable with a quoted value");
    return marker;
}

static const Marker *read_list(Parser *parser, bool any, int depth);

static const Marker *read_term(Parser *parser, int depth) {
    if (!take(parser, "("))
        return read_comparison(parser);
    if (depth == DEEPEST) {
        fail(parser, str_format(parser->arena, "its marker nests over %d brackets", DEEPEST));
        return NULL;
    }
    const Marker *inner = read_list(parser, true, depth + 1);
    if (!take(parser, ")"))
        fail(parser, "a ( in its marker is not closed");
    return inner;
}

static const Marker *read_list(Parser *parser, bool any, int depth) {
    Marker list = {.any = any};
    for (;;) {
        const Marker *part = any ? read_list(parser, false, depth) : read_term(parser, depth);
        if (parser->problem)
            return NULL;
        bool more = take(parser, any ? "or" : "and");
        if (!more && !list.parts.count)
            return part;
        VEC_PUSH(parser->arena, list.parts, part);
        if (!more)
            return arena_copy(parser->arena, &list, sizeof list);
    }
}

static const char *parse(Parser parser, const Marker **marker) {
    const Marker *read = read_list(&parser, true, 0);
    if (parser.at[strspn(parser.at, " \t")])
        fail(&parser, "the comparisons of its marker must be joined by 'and' or 'or'");
    *marker = parser.problem ? NULL : read;
    return parser.problem;
}

const char *marker_parse(Arena *arena, const char *text, const Marker **marker) {
    return parse((Parser){arena, text}, marker);
}

const char *marker_parse_of_lock(Arena *arena, const char *text, const Marker **marker) {
    return parse((Parser){arena, text, .of_lock = true}, marker);
}

static Truth truth_of(bool value) {
    return value ? YES : NO;
}

/* Texts have no order: of two that differ, neither comes first. */
static Truth compare_texts(const char *left, const char *comparison, const char *right) {
    if (str_ends(comparison, "in"))
        return truth_of(str_contains(right, left) == str_equal(comparison, "in"));
    if (str_equal(comparison, "~=") || str_equal(comparison, "==="))
        return UNKNOWN;
    if (str_equal(comparison, "!="))
        return truth_of(!str_equal(left, right));
    return truth_of(str_ends(comparison, "=") && str_equal(left, right));
}

static bool read_as_specifier(Arena *arena, const char *comparison, const char *bound,
                              Specifier *specifier) {
    return !str_contains(bound, ",") &&
           !specifier_parse(arena, str_format(arena, "%s%s", comparison, bound), specifier);
}

static Truth compare_value(Arena *arena, const Marker *marker, const char *value) {
    if (!value)
        return UNKNOWN;
    const char *left = marker->reversed ? marker->literal : value;
    const char *right = marker->reversed ? value : marker->literal;
    Specifier specifier;
    PackageVersion version;
    if (marker->variable->holds == HOLDS_TEXT || marker->variable->holds == HOLDS_EXTRA ||
        !read_as_specifier(arena, marker->comparison, right, &specifier))
        return compare_texts(left, marker->comparison, right);
    return truth_of(pep440_parse(arena, left, &version) &&
                    specifier_contains(arena, specifier, &version));
}

static Truth compare_extras(Arena *arena, const Marker *marker, StrList extras) {
    Marker normal = *marker;
    normal.literal = package_name_normal(arena, marker->literal, strlen(marker->literal));
    bool asked = extras.count ? strlist_contains(extras, normal.literal) : !*normal.literal;
    if (str_equal(marker->comparison, "==") || str_equal(marker->comparison, "!="))
        return truth_of(asked == (*marker->comparison == '='));
    const char *only = extras.count ? extras.items[0] : "";
    return extras.count > 1 ? UNKNOWN : compare_value(arena, &normal, only);
}

static Truth compare_names(Arena *arena, const Marker *marker,
                           const MarkerEnvironment *environment) {
    StrList names;
    memcpy(&names, (const char *)environment + marker->variable->offset, sizeof names);
    if (!marker->reversed || !str_ends(marker->comparison, "in"))
        return UNKNOWN;
    const char *name = package_name_normal(arena, marker->literal, strlen(marker->literal));
    return truth_of(strlist_contains(names, name) == str_equal(marker->comparison, "in"));
}

/* Where the third number is not known, the answer must be the same for the lowest, the highest and
 * the one that the marker names. */
static Truth compare_python(Arena *arena, const Marker *marker, Version python) {
    enum { HIGHEST_PATCH = 9999 };
    if (python.count < 2)
        return UNKNOWN;
    if (marker->variable->holds == HOLDS_SERIES)
        return compare_value(arena, marker, version_prefix(python, 2).text);
    if (python.count > 2)
        return compare_value(arena, marker, python.text);
    if (str_ends(marker->comparison, "in"))
        return UNKNOWN;
    const int patches[] = {0, HIGHEST_PATCH, version_parse(marker->literal).part[2]};
    Truth answer = UNKNOWN;
    for (size_t i = 0; i < ARRAY_COUNT(patches); i++) {
        Version full = version_of(python.part[0], python.part[1], patches[i]);
        Truth sample = compare_value(arena, marker, full.text);
        if (i && sample != answer)
            return UNKNOWN;
        answer = sample;
    }
    return answer;
}

static Truth comparison_holds(Arena *arena, const Marker *marker,
                              const MarkerEnvironment *environment) {
    Holds holds = marker->variable->holds;
    if (holds == HOLDS_EXTRA)
        return compare_extras(arena, marker, environment->extras);
    if (holds == HOLDS_NAMES)
        return compare_names(arena, marker, environment);
    if (holds == HOLDS_SERIES || holds == HOLDS_PYTHON)
        return compare_python(arena, marker, environment->python);
    const char *value;
    memcpy(&value, (const char *)environment + marker->variable->offset, sizeof value);
    return compare_value(arena, marker, value);
}

Truth marker_evaluate(Arena *arena, const Marker *marker, const MarkerEnvironment *environment) {
    if (!marker)
        return YES;
    if (marker->variable)
        return comparison_holds(arena, marker, environment);
    Truth decisive = marker->any ? YES : NO, answer = marker->any ? NO : YES;
    FOR_EACH (part, marker->parts) {
        Truth truth = marker_evaluate(arena, *part, environment);
        if (truth == decisive)
            return decisive;
        answer = truth == UNKNOWN ? UNKNOWN : answer;
    }
    return answer;
}
