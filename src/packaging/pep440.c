#include "packaging/pep440.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define DIGITS "0123456789"
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

enum { MOST_DIGITS = 18 };

static bool is_separator(char c) {
    return c == '.' || c == '-' || c == '_';
}

static bool is_alphanumeric(char c) {
    return is_digit(c) || is_letter(c);
}

static bool take_number(const char **at, int64_t *number) {
    size_t length = strspn(*at, DIGITS);
    if (!length || length > MOST_DIGITS)
        return false;
    for (*number = 0; length--; ++*at)
        *number = *number * 10 + (**at - '0');
    return true;
}

/* ".rc.1": both separators and the number may be left out. */
static bool take_suffix(const char **at, const char *word, int64_t *number) {
    const char *next = *at + is_separator(**at);
    for (; *word; word++, next++)
        if (to_lower(*next) != *word)
            return false;
    *at = next + is_separator(*next);
    *number = 0;
    take_number(at, number);
    return true;
}

static void take_suffixes(const char **at, PackageVersion *version) {
    static const struct {
        const char *word;
        Phase phase;
    } phases[] = {{"alpha", PHASE_ALPHA},       {"a", PHASE_ALPHA},
                  {"beta", PHASE_BETA},         {"b", PHASE_BETA},
                  {"c", PHASE_CANDIDATE},       {"rc", PHASE_CANDIDATE},
                  {"preview", PHASE_CANDIDATE}, {"pre", PHASE_CANDIDATE}};
    for (size_t i = 0; i < ARRAY_COUNT(phases) && version->phase == PHASE_FINAL; i++)
        if (take_suffix(at, phases[i].word, &version->pre))
            version->phase = phases[i].phase;
    const char *after_dash = *at + (**at == '-');
    if (**at == '-' && take_number(&after_dash, &version->post))
        *at = after_dash;
    else if (!take_suffix(at, "post", &version->post) && !take_suffix(at, "rev", &version->post))
        take_suffix(at, "r", &version->post);
    take_suffix(at, "dev", &version->dev);
}

static const char *take_local(Arena *arena, const char **at) {
    if (**at != '+' || !is_alphanumeric((*at)[1]))
        return NULL;
    Buffer local = {arena};
    do {
        const char *start = ++*at;
        while (is_alphanumeric(**at))
            ++*at;
        if (start + strspn(start, DIGITS) == *at)
            while (*start == '0' && start + 1 < *at)
                start++;
        buffer_add(&local, local.length ? "." : "");
        buffer_add_bytes(&local, start, (size_t)(*at - start));
    } while (is_separator(**at) && is_alphanumeric((*at)[1]));
    return str_lower(arena, buffer_text(&local));
}

static PackageVersion no_version(void) {
    return (PackageVersion){.phase = PHASE_FINAL, .post = NO_NUMBER, .dev = NO_NUMBER};
}

const char *pep440_scan(Arena *arena, const char *text, PackageVersion *version) {
    *version = no_version();
    const char *at = text + (to_lower(*text) == 'v');
    if (at[strspn(at, DIGITS)] == '!' && take_number(&at, &version->epoch))
        at++;
    for (;; at++) {
        int64_t number;
        if (!take_number(&at, &number))
            return NULL;
        VEC_PUSH(arena, version->numbers, number);
        if (*at != '.' || !is_digit(at[1]))
            break;
    }
    take_suffixes(&at, version);
    version->local = take_local(arena, &at);
    return at;
}

static const char *skip_space(const char *text) {
    while (is_space(*text))
        text++;
    return text;
}

bool pep440_parse(Arena *arena, const char *text, PackageVersion *version) {
    const char *rest = pep440_scan(arena, text ? skip_space(text) : "", version);
    return rest && !*skip_space(rest);
}

PackageVersion pep440_of(Arena *arena, Version version) {
    PackageVersion result = no_version();
    for (int i = 0; i < version.count; i++)
        VEC_PUSH(arena, result.numbers, version.part[i]);
    return result;
}

Version pep440_numbers(const PackageVersion *version) {
    char text[VERSION_PARTS * (MOST_DIGITS + 3)] = "";
    for (size_t i = 0; !version->epoch && i < version->numbers.count && i < VERSION_PARTS; i++)
        snprintf(text + strlen(text), sizeof text - strlen(text), "%s%" PRId64, i ? "." : "",
                 version->numbers.items[i]);
    return version_parse(text);
}

const char *pep440_text(Arena *arena, const PackageVersion *version) {
    static const char *const phases[] = {"a", "b", "rc"};
    Buffer text = {arena};
    if (version->epoch)
        buffer_format(&text, "%" PRId64 "!", version->epoch);
    FOR_EACH (number, version->numbers)
        buffer_format(&text, "%s%" PRId64, number == version->numbers.items ? "" : ".", *number);
    if (version->phase < PHASE_FINAL)
        buffer_format(&text, "%s%" PRId64, phases[version->phase], version->pre);
    if (version->post != NO_NUMBER)
        buffer_format(&text, ".post%" PRId64, version->post);
    if (version->dev != NO_NUMBER)
        buffer_format(&text, ".dev%" PRId64, version->dev);
    if (version->local)
        buffer_format(&text, "+%s", version->local);
    return buffer_text(&text);
}

static int64_t number_at(const PackageVersion *version, size_t index) {
    return index < version->numbers.count ? version->numbers.items[index] : 0;
}

int pep440_compare_numbers(const PackageVersion *a, const PackageVersion *b, size_t count) {
    int order = ORDER(a->epoch, b->epoch);
    for (size_t i = 0; !order && i < count && (i < a->numbers.count || i < b->numbers.count); i++)
        order = ORDER(number_at(a, i), number_at(b, i));
    return order;
}

/* Part by part: numbers by value and after words, words by their letters. */
static int compare_locals(const char *a, const char *b) {
    while (*a && *b) {
        size_t a_length = strcspn(a, "."), b_length = strcspn(b, ".");
        bool a_number = strspn(a, DIGITS) == a_length, b_number = strspn(b, DIGITS) == b_length;
        int order = a_number != b_number ? a_number - b_number
                    : a_number && a_length != b_length
                        ? 0
                        : memcmp(a, b, a_length < b_length ? a_length : b_length);
        if (order || a_length != b_length)
            return order ? ORDER(order, 0) : ORDER(a_length, b_length);
        a += a_length + (a[a_length] != '\0');
        b += b_length + (b[b_length] != '\0');
    }
    return (*a != '\0') - (*b != '\0');
}

/* 1.0.dev1 comes before 1.0a1. */
static int phase_rank(const PackageVersion *version) {
    bool only_dev =
        version->phase == PHASE_FINAL && version->post == NO_NUMBER && version->dev != NO_NUMBER;
    return only_dev ? -1 : (int)version->phase;
}

static int64_t dev_rank(const PackageVersion *version) {
    return version->dev == NO_NUMBER ? INT64_MAX : version->dev;
}

int pep440_compare(const PackageVersion *a, const PackageVersion *b) {
    const int orders[] = {pep440_compare_numbers(a, b, SIZE_MAX),
                          ORDER(phase_rank(a), phase_rank(b)), ORDER(a->pre, b->pre),
                          ORDER(a->post, b->post), ORDER(dev_rank(a), dev_rank(b))};
    for (size_t i = 0; i < ARRAY_COUNT(orders); i++)
        if (orders[i])
            return orders[i];
    return compare_locals(a->local ? a->local : "", b->local ? b->local : "");
}
