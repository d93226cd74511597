#include "knowledge/startup.h"

#include <string.h>

static bool matches_a_word(const char *text, const char *patterns) {
    while (*patterns) {
        char pattern[128] = {0};
        size_t length = strcspn(patterns, " ");
        if (length < sizeof pattern && str_matches(text, memcpy(pattern, patterns, length)))
            return true;
        patterns += length + (patterns[length] == ' ');
    }
    return false;
}

bool startup_lists(Knowledge *knowledge, const char *kind, const char *text) {
    Table table = knowledge_table(knowledge, "startup.tsv");
    FOR_EACH (row, table) {
        const char *pattern = row_text(row, "pattern");
        if (pattern && str_equal(row_text(row, "kind"), kind) &&
            (str_equal(kind, "python") ? str_matches : matches_a_word)(text, pattern))
            return true;
    }
    return false;
}
