#include "recipe/shell.h"

#include "base/variables.h"

#include <string.h>

enum { DEEPEST_EXPANSION = 8, LONGEST_VALUE = 2048, MOST_WORDS = 4096 };

bool matches_any(const char *text, const char *patterns) {
    while (text && patterns && *patterns) {
        char pattern[64];
        size_t length = strcspn(patterns, " ");
        if (length < sizeof pattern && (*patterns == '*' || *patterns == *text)) {
            memcpy(pattern, patterns, length);
            pattern[length] = 0;
            if (str_matches(text, pattern))
                return true;
        }
        patterns += length + (patterns[length] == ' ');
    }
    return false;
}

Words words_after(Words words, size_t count) {
    return count < words.count ? (Words){words.items + count, words.count - count} : (Words){0};
}

size_t words_find(Words words, const char *patterns) {
    size_t i = 0;
    while (i < words.count && !matches_any(words.items[i].text, patterns))
        i++;
    return i;
}

const char *words_text(Words words, size_t place) {
    return place < words.count ? words.items[place].text : NULL;
}

const char *words_join(Arena *arena, Words words) {
    Buffer text = {arena};
    FOR_EACH (word, words)
        buffer_format(&text, "%s%s", word == words.items ? "" : " ", word->text);
    return buffer_text(&text);
}

const char *unknown_assignment(Arena *arena, const char *name) {
    return str_format(arena, "%s=" UNKNOWN_MARK "%s", name, name);
}

/* The bracket that closes the one at `text`, or the end. */
static const char *closing(const char *text, char close) {
    int depth = 0;
    for (char open = *text; *text; text++) {
        depth += (*text == open) - (*text == close);
        if (!depth)
            break;
    }
    return text;
}

/* ${VERSION%.*}, ${VERSION%%.*} and ${VERSION//./-}, with which recipes reshape versions. */
static const char *reshaped(Arena *arena, const char *value, const char *operation) {
    if (str_equal(operation, "%.*") || str_equal(operation, "%%.*")) {
        const char *dot = operation[1] == '%' ? strchr(value, '.') : strrchr(value, '.');
        return dot ? str_slice(arena, value, (size_t)(dot - value)) : value;
    }
    bool all = str_starts(operation, "//");
    if (!str_starts(operation + all, "/./") || strlen(operation) > 5)
        return NULL;
    const char *dot = strchr(value, '.'), *replacement = operation + all + 3;
    if (all || !dot)
        return str_replace(arena, value, ".", replacement);
    return str_format(arena, "%.*s%s%s", (int)(dot - value), value, replacement, dot + 1);
}

static const char *expand(Arena *arena, const char *text, Variables variables, int depth);

static const char *value_of(Arena *arena, const char *reference, Variables variables, int depth) {
    const char *name = str_slice(arena, reference, variable_name_length(reference));
    const char *operation = reference + strlen(name), *value = variables_get(variables, name);
    bool colon = *operation == ':', set = value && (*value || !colon);
    operation += colon;
    if (*operation == '-' || *operation == '=')
        value = set ? value : expand(arena, operation + 1, variables, depth + 1);
    else if (*operation == '+')
        value = set ? expand(arena, operation + 1, variables, depth + 1) : "";
    else if (value && *operation && *operation != '?')
        value = reshaped(arena, value, operation);
    return value && strlen(value) <= LONGEST_VALUE ? value
                                                   : str_format(arena, UNKNOWN_MARK "%s", name);
}

/* The value of what starts with the `$` at `*text`, which it moves past. */
static const char *take_reference(Arena *arena, const char **text, Variables variables, int depth) {
    const char *start = *text + 1;
    if (*start == '{' || *start == '(') {
        const char *end = closing(start, *start == '{' ? '}' : ')');
        *text = end + (*end != 0);
        if (*start == '(' || depth > DEEPEST_EXPANSION)
            return UNKNOWN_MARK;
        return value_of(arena, str_slice(arena, start + 1, (size_t)(end - start - 1)), variables,
                        depth);
    }
    size_t length = variable_name_length(start);
    if (!length && *start && strchr("?!#", *start)) {
        *text = start + 1;
        return UNKNOWN_MARK;
    }
    *text = start + length;
    return length ? value_of(arena, str_slice(arena, start, length), variables, depth) : "$";
}

static const char *expand(Arena *arena, const char *text, Variables variables, int depth) {
    Buffer result = {arena};
    while (*text && result.length <= LONGEST_VALUE) {
        if (*text == '$' && text[1] != '$') {
            buffer_add(&result, take_reference(arena, &text, variables, depth));
            continue;
        }
        text += *text == '$';
        buffer_add_bytes(&result, text++, 1);
    }
    return *text ? UNKNOWN_MARK : buffer_text(&result);
}

const char *shell_expand(Arena *arena, const char *text, Variables variables) {
    return expand(arena, text, variables, 0);
}

static void advance(Shell *shell, const char *to) {
    for (; shell->at < to; shell->at++)
        shell->line += *shell->at == '\n';
}

static void skip_blanks(Shell *shell, const char *blanks) {
    for (const char *before = NULL; before != shell->at;) {
        before = shell->at;
        advance(shell, shell->at + strspn(shell->at, blanks));
        if (shell->at[0] == '\\' && shell->at[1] == '\n')
            advance(shell, shell->at + 1 + strspn(shell->at + 1, "\n"));
    }
}

/* Adds the scripts of the $(...) and `...` between `at` and `end`. */
static void find_substitutions(const Shell *shell, const char *at, const char *end,
                               Words *scripts) {
    for (; scripts && at < end; at++) {
        bool dollar = str_starts(at, "$(") && at[2] != '(';
        if (*at == '\\' && at[1]) {
            at++;
        } else if (dollar || *at == '`') {
            const char *start = at + 1 + dollar;
            at = dollar ? closing(at + 1, ')') : start + strcspn(start, "`");
            VEC_PUSH(shell->arena, *scripts,
                     (Word){str_slice(shell->arena, start, (size_t)(at - start)), shell->line});
        }
    }
}

static bool is_escape(const char *at, char quote) {
    return *at == '\\' && at[1] &&
           (!quote || at[1] == '\n' || (quote == '"' && strchr("$`\"\\", at[1])));
}

/* Reads up to an unquoted character of `ends`. `*splits`: an unquoted value held a space. */
static const char *take_word(Shell *shell, Variables variables, const char *ends, bool *splits,
                             Words *scripts) {
    Buffer word = {shell->arena};
    char quote = 0;
    while (*shell->at && (quote || !strchr(ends, *shell->at))) {
        const char *at = shell->at, *next = at + 1;
        if (is_escape(at, quote)) {
            buffer_add_bytes(&word, next, *next != '\n');
            next++;
        } else if (quote ? *at == quote : *at == '"' || *at == '\'') {
            quote = (char)(quote ? 0 : *at);
        } else if (*at == '$' && !quote && at[1] == '\'') {
            /* The escapes of $'...' stay as written, for echo and printf to turn. */
        } else if (*at == '$' && quote != '\'') {
            next = at;
            const char *value = take_reference(shell->arena, &next, variables, 0);
            find_substitutions(shell, at, next, scripts);
            *splits |= !quote && strchr(value, ' ');
            buffer_add(&word, word.length > LONGEST_VALUE ? UNKNOWN_MARK : value);
        } else if (*at == '`' && quote != '\'') {
            next += strcspn(next, "`");
            next += *next != 0;
            find_substitutions(shell, at, next, scripts);
            buffer_add(&word, UNKNOWN_MARK);
        } else {
            buffer_add_bytes(&word, at, 1);
        }
        advance(shell, next);
    }
    return buffer_text(&word);
}

Words shell_words(Arena *arena, const char *text, int line, Variables variables) {
    Shell shell = {arena, text, line};
    Words words = {0};
    bool splits = false;
    for (skip_blanks(&shell, " \t\n"); *shell.at; skip_blanks(&shell, " \t\n")) {
        Word word = {.line = shell.line};
        word.text = take_word(&shell, variables, " \t\n", &splits, NULL);
        VEC_PUSH(arena, words, word);
    }
    return words;
}

const char *heredoc_delimiter(Arena *arena, const char *text) {
    text += strspn(text, "- '\"");
    size_t length = is_digit(*text) ? 0 : variable_name_length(text);
    return length ? str_slice(arena, text, length) : NULL;
}

const char *heredoc_skip(const char *text, const char *delimiter, int *line) {
    for (bool last = false; *text && !last; ++*line) {
        text += strspn(text, " \t");
        size_t length = strcspn(text, "\n");
        last = length == strlen(delimiter) && str_starts(text, delimiter);
        text += length + (text[length] != 0);
    }
    return text;
}

#define WORD_ENDS " \t\n;&|()<>"

static const char *line_end(const char *text) {
    while (*text && *text != '\n')
        text += 1 + (*text == '\\' && text[1]);
    return text;
}

static void take_heredoc(Shell *shell, const char *delimiter, bool quoted, ShellCommand *command) {
    const char *start = shell->data_resume ? shell->data_resume : line_end(shell->at);
    start += !shell->data_resume && *start;
    int line = shell->line, skipped = 0;
    for (const char *at = shell->at; at < start; at++)
        line += *at == '\n';
    const char *end = shell->data_resume = heredoc_skip(start, delimiter, &skipped);
    while (end > start && is_space(end[-1]))
        end--;
    char *text = str_slice(shell->arena, start, (size_t)(end - start));
    if (str_ends(text, delimiter))
        text[strlen(text) - strlen(delimiter)] = 0;
    command->here = (Word){text, line};
    if (!quoted)
        find_substitutions(shell, text, text + strlen(text), &command->substitutions);
}

/* The length of the number or & before a < or >; -1 where `text` starts no redirection. */
static int redirection_start(const char *text) {
    int length = is_digit(*text) || *text == '&';
    return text[length] == '>' || (text[length] == '<' && *text != '&') ? length : -1;
}

static void take_redirection(Shell *shell, Variables variables, ShellCommand *command) {
    const char *sign = shell->at + redirection_start(shell->at);
    bool splits = false, of_errors = *shell->at == '2';
    size_t length = strspn(sign, "<>&|");
    advance(shell, sign + length + (str_starts(sign, "<<-")));
    skip_blanks(shell, " \t");
    bool quoted = strchr("'\"\\", *shell->at);
    Word word = {.line = shell->line};
    word.text = take_word(shell, variables, WORD_ENDS, &splits, &command->substitutions);
    if (str_starts(sign, "<<<")) {
        command->here = word;
    } else if (str_starts(sign, "<<")) {
        take_heredoc(shell, word.text, quoted, command);
    } else if (*shell->at == '(') {
        const char *end = closing(shell->at, ')');
        word.text = str_slice(shell->arena, shell->at + 1, (size_t)(end - shell->at - 1));
        VEC_PUSH(shell->arena, command->substitutions, word);
        VEC_PUSH(shell->arena, command->words, (Word){UNKNOWN_MARK, word.line});
        advance(shell, end + (*end != 0));
    } else if (*sign == '<') {
        command->input = word;
    } else if (sign[length - 1] != '&' && !(of_errors && str_starts(word.text, "/dev/"))) {
        VEC_PUSH(shell->arena, command->outputs, word);
        command->appends = length > 1;
    }
}

/* Moves past a test or a sum, of which only the substitutions run. */
static void skip_past(Shell *shell, const char *close, ShellCommand *command) {
    const char *end = strstr(shell->at, close);
    end = end ? end + strlen(close) : shell->at + strlen(shell->at);
    find_substitutions(shell, shell->at, end, &command->substitutions);
    VEC_PUSH(shell->arena, command->words, (Word){"test", shell->line});
    advance(shell, end);
}

static void open_function(Shell *shell) {
    if (!shell->function) {
        shell->function = shell->braces + 1;
        shell->depth++;
    }
}

/* False where the first word of a command is none of the shell's grammar. */
static bool take_keyword(Shell *shell, const char *text, Variables variables,
                         ShellCommand *command) {
    bool splits = false;
    const char *next = shell->at + strspn(shell->at, " \t");
    if (str_equal(text, "[[")) {
        skip_past(shell, "]]", command);
    } else if (str_equal(text, "case")) {
        for (int i = 0; i < 2; i++) {
            skip_blanks(shell, " \t\n");
            take_word(shell, variables, WORD_ENDS, &splits, &command->substitutions);
        }
        shell->at_pattern = true;
        shell->depth++;
    } else if (matches_any(text, "if for while until")) {
        shell->depth++;
        return !str_equal(text, "for");
    } else if (matches_any(text, "fi esac done")) {
        shell->depth -= shell->depth > 0;
    } else if (str_equal(text, "function") || str_starts(next, "()")) {
        advance(shell, next + strcspn(next, "{\n"));
        open_function(shell);
    } else if (str_equal(text, "{")) {
        shell->braces++;
    } else if (str_equal(text, "}") && shell->braces) {
        if (shell->braces-- == shell->function) {
            shell->function = 0;
            shell->depth -= shell->depth > 0;
        }
    } else {
        return matches_any(text, "then else elif do !");
    }
    return true;
}

static void add_word(Shell *shell, Variables variables, ShellCommand *command) {
    Words *words = &command->words;
    int line = shell->line;
    bool splits = false, assignment = shell->at[variable_name_length(shell->at)] == '=';
    const char *text = take_word(shell, variables, WORD_ENDS, &splits, &command->substitutions);
    if (assignment && *shell->at == '(') { /* an array */
        const char *end = closing(shell->at, ')');
        find_substitutions(shell, shell->at, end, &command->substitutions);
        advance(shell, end + (*end != 0));
        text = str_format(shell->arena, "%s" UNKNOWN_MARK, text);
    }
    if (!words->count && take_keyword(shell, text, variables, command))
        return;
    StrList parts = str_words(shell->arena, text,
                              splits && !assignment && words->count < MOST_WORDS ? " " : "");
    FOR_EACH (part, parts)
        VEC_PUSH(shell->arena, *words, (Word){*part, line});
}

static void skip_pattern(Shell *shell) {
    for (skip_blanks(shell, " \t\n"); *shell->at == '#'; skip_blanks(shell, " \t\n"))
        advance(shell, shell->at + strcspn(shell->at, "\n"));
    if (!str_starts(shell->at, "esac")) {
        const char *end = shell->at + strcspn(shell->at, ")");
        advance(shell, end + (*end != 0));
    }
    shell->at_pattern = false;
}

/* Moves past the operator that ends a command. */
static void end_command(Shell *shell, ShellCommand *command) {
    const char *at = shell->at;
    bool either = str_starts(at, "||"), both = str_starts(at, "&&");
    bool test = matches_any(words_text(command->words, 0), "[ test which command grep");
    command->conditional = shell->depth || shell->guarded || either;
    command->piped = shell->piping;
    command->subshells = shell->subshells;
    shell->piping = *at == '|' && !either;
    shell->subshells += (*at == '(') - (*at == ')' && shell->subshells);
    shell->at_pattern = str_starts(at, ";;");
    if (*at != '(' && !shell->piping)
        shell->guarded = either || (both && (test || shell->guarded));
    advance(shell, at + (either || both || shell->at_pattern ? 2 : *at != 0));
    if (either || both || shell->piping)
        skip_blanks(shell, shell->data_resume ? " \t" : " \t\n");
    if (*at == '\n' && shell->data_resume) {
        advance(shell, shell->data_resume);
        shell->data_resume = NULL;
    }
}

static bool is_empty(const ShellCommand *command) {
    return !command->words.count && !command->substitutions.count && !command->outputs.count;
}

bool shell_next(Shell *shell, Variables variables, ShellCommand *command) {
    *command = (ShellCommand){0};
    while (*shell->at && is_empty(command)) {
        for (skip_blanks(shell, " \t");; skip_blanks(shell, " \t")) {
            if (shell->at_pattern)
                skip_pattern(shell);
            else if (*shell->at == '#')
                advance(shell, shell->at + strcspn(shell->at, "\n"));
            else if (str_starts(shell->at, "(("))
                skip_past(shell, "))", command);
            else if (redirection_start(shell->at) >= 0)
                take_redirection(shell, variables, command);
            else if (!strchr("\n;&|()", *shell->at))
                add_word(shell, variables, command);
            else
                break;
        }
        end_command(shell, command);
    }
    return !is_empty(command);
}
