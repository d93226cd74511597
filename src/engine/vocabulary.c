#include "engine/vocabulary.h"

/* Not within a run of letters or digits, except before a count as in "80GBx8". */
#define END_OF_WORD "(?!(?<=[a-z])(?!x\\d)[a-z]|(?<=\\d)\\d)"

Vocabulary vocabulary_of(Knowledge *knowledge, const char *field) {
    Arena *arena = knowledge_arena(knowledge);
    Table table = knowledge_table(knowledge, "spellings.tsv");
    Vocabulary vocabulary = {arena};
    FOR_EACH (row, table) {
        if (!str_equal(row_text(row, "field"), field))
            continue;
        const char *kind = row_text(row, "kind");
        bool may_run_on = str_equal(kind, "count") || str_equal(kind, "series");
        const char *pattern =
            str_format(arena, "(?:%s)%s", row_text(row, "pattern"), may_run_on ? "" : END_OF_WORD);
        VEC_PUSH(arena, vocabulary.spellings, (Spelling){kind, pattern_compile(arena, pattern)});
    }
    return vocabulary;
}

Term vocabulary_term_at(const Vocabulary *vocabulary, const char *text, size_t offset) {
    Term longest = {0};
    FOR_EACH (spelling, vocabulary->spellings) {
        Term term = {spelling->kind};
        term.length = pattern_at(vocabulary->arena, spelling->pattern, text, offset, term.group);
        if (term.length > longest.length)
            longest = term;
    }
    return longest;
}

const char *plainly_typed(Arena *arena, const char *text) {
    static const char *const plain[][2] = {
        {"\r\n", "\n"},   {"\r", "\n"},     {"\ufeff", ""},  {"\u200b", ""},  {"\u00a0", " "},
        {"\u202f", " "},  {"\u3000", " "},  {"\u00ae", " "}, {"\u2122", " "}, {"(R)", " "},
        {"(TM)", " "},    {"\u00d7", "x"},  {"\u2715", "x"}, {"\u2011", "-"}, {"\u2013", "-"},
        {"\u2014", "-"},  {"\uff0c", ","},  {"\u3001", ","}, {"\u2018", "'"}, {"\u2019", "'"},
        {"\u201c", "\""}, {"\u201d", "\""}, {"\uff08", "("}, {"\uff09", ")"}};
    for (size_t i = 0; i < ARRAY_COUNT(plain); i++)
        text = str_replace(arena, text, plain[i][0], plain[i][1]);
    return str_trim(arena, text);
}
