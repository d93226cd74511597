#include "collect/image/script_words.h"

#include <string.h>

enum { LONGEST_VALUE = 16 << 10, MOST_NESTING = 8, BYTES_A_WORD = 64 };

bool is_one_of(const char *word, const char *words) {
    size_t length = strlen(word);
    for (const char *at = words; length && (at = strstr(at, word)); at++)
        if ((at == words || at[-1] == ' ') && (!at[length] || at[length] == ' '))
            return !strchr(word, ' ');
    return false;
}

/* One open `${NAME:-WORD}` or `${NAME:+WORD}`. */
typedef struct {
    size_t start;
    bool uses_word, quoted;
    const char *otherwise;
} Expansion;

typedef struct {
    Buffer text;
    Expansion open[MOST_NESTING];
    size_t depth;
    bool quoted, opaque;
} Word;

/* What follows the bracket that closes the one before `at`. */
static const char *after_closing(const char *at, char open, char close) {
    for (int depth = 1; *at && depth; at++)
        depth += (*at == open) - (*at == close);
    return at;
}

/* `at` follows a dollar sign. Returns where the text goes on. */
static const char *expand(Variables values, Word *word, const char *at) {
    if (*at == '(') {
        word->opaque = true;
        return after_closing(at + 1, '(', ')');
    }
    bool braced = *at == '{';
    at += braced;
    size_t length = is_digit(*at) ? 0 : variable_name_length(at);
    const char *value = variables_get(values, str_slice(word->text.arena, at, length));
    at += length;
    word->opaque |= !length;
    if (!braced || *at == '}') {
        buffer_add(&word->text, value ? value : "");
        return at + braced;
    }
    bool is_set = value && (*value || *at != ':');
    at += *at == ':';
    word->opaque |= is_opaque(value);
    if ((*at != '-' && *at != '+') || word->depth == MOST_NESTING) {
        word->opaque = true;
        return after_closing(at, '{', '}');
    }
    word->open[word->depth++] =
        (Expansion){word->text.length, is_set == (*at == '+'), word->quoted, is_set ? value : ""};
    word->quoted = false;
    return at + 1;
}

static void close_expansion(Word *word) {
    const Expansion *expansion = &word->open[--word->depth];
    word->quoted = expansion->quoted;
    if (expansion->uses_word)
        return;
    const char *before = str_slice(word->text.arena, buffer_text(&word->text), expansion->start);
    word->text = (Buffer){word->text.arena};
    buffer_format(&word->text, "%s%s", before, expansion->otherwise);
}

static const char *read_word(Script *script, Variables values) {
    Word word = {{script->arena}};
    const char *at = script->at;
    while (*at && (word.quoted || word.depth || !strchr(" \t\r\n;&|<>", *at))) {
        char c = *at++;
        if (c == '"') {
            word.quoted = !word.quoted;
        } else if (c == '`' || (c == '\'' && !word.quoted)) {
            size_t length = strcspn(at, c == '`' ? "`" : "'");
            buffer_add_bytes(&word.text, at, c == '`' ? 0 : length);
            word.opaque |= c == '`';
            at += length + (at[length] != '\0');
        } else if (c == '\\' && *at) {
            buffer_add_bytes(&word.text, at, *at != '\n');
            at++;
        } else if (c == '$') {
            at = expand(values, &word, at);
        } else if (c == '}' && word.depth && !word.quoted) {
            close_expansion(&word);
        } else {
            buffer_add_bytes(&word.text, &c, 1);
        }
        if (word.text.length > LONGEST_VALUE) {
            script_charge(script->words_left, LONGEST_VALUE / BYTES_A_WORD);
            script->at = at + strcspn(at, "\n");
            return OPAQUE;
        }
    }
    if (word.opaque)
        buffer_add(&word.text, OPAQUE);
    script->at = at;
    script_charge(script->words_left, word.text.length / BYTES_A_WORD);
    return buffer_text(&word.text);
}

static bool take_redirection(Script *script, Variables values, Statement *statement) {
    const char *at = script->at + (is_digit(*script->at) || *script->at == '&');
    if (*at != '<' && *at != '>')
        return false;
    bool heredoc = str_starts(at, "<<") && at[2] != '<', writes = *at == '>';
    at += strspn(at, "<>&-");
    script->at = at + strspn(at, " \t");
    const char *word = read_word(script, values);
    if (writes)
        VEC_PUSH(script->arena, statement->outputs, word);
    script->heredoc = heredoc ? word : script->heredoc;
    return true;
}

static bool take_arguments(Script *script, StrList *words) {
    size_t length = strcspn(script->at, " \t\r\n;&|<>");
    if (length > strlen("\"${@}\"") ||
        !is_one_of(str_slice(script->arena, script->at, length), "\"$@\" \"${@}\" $@ ${@} $*"))
        return false;
    script->at += length;
    for (size_t i = 0; i < script->arguments.count && *script->words_left; i++) {
        VEC_PUSH(script->arena, *words, script->arguments.items[i]);
        --*script->words_left;
    }
    return true;
}

static void skip_heredoc(Script *script) {
    for (bool last = false; *script->at && !last;) {
        const char *line = script->at + strspn(script->at, "\t");
        size_t length = strcspn(line, "\r\n");
        last = length == strlen(script->heredoc) && str_starts(line, script->heredoc);
        script->at = line + length + (line[length] != '\0');
    }
    script->heredoc = NULL;
}

static void end_statement(Script *script, Statement statement) {
    const char *at = script->at;
    bool test = statement.words.count &&
                is_one_of(statement.words.items[0], "[ [[ ! test which type command grep");
    script->guarded = str_starts(at, "||") || (str_starts(at, "&&") && (test || statement.guarded));
    script->at += *at == '\n' ? 1 : strspn(at, ";&|");
    if (*at == '\n' && script->heredoc)
        skip_heredoc(script);
    else if (script->guarded)
        script->at += strspn(script->at, " \t\r\n");
}

Statement script_next(Script *script, Variables values) {
    Statement statement = {.guarded = script->guarded};
    while (*script->words_left) {
        --*script->words_left;
        script->at += strspn(script->at, " \t\r");
        if (*script->at == '#')
            script->at += strcspn(script->at, "\n");
        if (take_redirection(script, values, &statement) ||
            take_arguments(script, &statement.words))
            continue;
        if (!*script->at || strchr("\n;&|", *script->at))
            break;
        const char *word = read_word(script, values);
        if (*word)
            VEC_PUSH(script->arena, statement.words, word);
    }
    end_statement(script, statement);
    return statement;
}
