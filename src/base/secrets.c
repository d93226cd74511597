#include "base/secrets.h"

#include <string.h>
#include <strings.h>

#define SPACES " \t\r\n"
#define SYNTAX "\t\r\n;&|$`()<>{}\\\"'" /* of a shell */

/* A stretch of the text. A zeroed one stands for none. */
typedef struct {
    const char *start, *end;
} Stretch;

/* How a program takes a password: after an option, or joined to it. */
typedef struct {
    const char *programs, *option;
    bool only_joined; /* in `mysql -p shop`, the last word is the database */
} PasswordOption;

static const PasswordOption password_options[] = {
    {"login sshpass twine mongo mongosh mongodump mongorestore useradd usermod ", "-p"},
    {"mysql mysqladmin mysqldump mariadb mariadb-dump 7z 7za rar unrar ", "-p", true},
    {"zip unzip sqlcmd ipmitool ", "-P"},
    {"redis-cli ", "-a"},
};

/* What the words so far tell of the command that they stand in. */
typedef struct {
    const PasswordOption *password;
    bool is_curl, reads_secret;
} Command;

typedef struct {
    const char *text, *at;
    Stretch word;       /* the latest */
    Stretch earlier[2]; /* the two before it, the nearer first */
    bool in_url, in_query;
    Command command;
    const char *echo_end; /* of the arguments of the latest echo */
    bool echoes_secret;
    const char *account_end; /* of the latest value of -u, which is not gone through twice */
    bool is_script;          /* where `;` ends a command */
} Scan;

static size_t length_of(Stretch stretch) {
    return (size_t)(stretch.end - stretch.start);
}

static bool is_capital(char c) {
    return c >= 'A' && c <= 'Z';
}

static bool is_word_character(char c) {
    return is_letter(c) || is_digit(c) || c == '_' || c == '-';
}

static const char *end_of_word(const char *at) {
    while (is_word_character(*at))
        at++;
    return at;
}

/* `words` has a space after each. Letter case does not count. */
static bool is_one_of(Stretch word, const char *words) {
    if (!word.start)
        return false;
    for (const char *end; (end = strchr(words, ' ')); words = end + 1)
        if ((size_t)(end - words) == length_of(word) &&
            strncasecmp(words, word.start, length_of(word)) == 0)
            return true;
    return false;
}

static bool is_in_capitals(Stretch word) {
    for (const char *c = word.start; c < word.end; c++)
        if (is_letter(*c) && !is_capital(*c))
            return false;
    return true;
}

/* As is_one_of(), for the end of the word. */
static bool ends_in_one_of(Stretch word, const char *words) {
    for (const char *end; word.start && (end = strchr(words, ' ')); words = end + 1) {
        size_t length = (size_t)(end - words);
        if (length <= length_of(word) && strncasecmp(words, word.end - length, length) == 0)
            return true;
    }
    return false;
}

/* The parts of HF_TOKEN, x-api-key and authToken. */
static Stretch next_part(const char *at, const char *end) {
    while (at < end && (*at == '_' || *at == '-'))
        at++;
    Stretch part = {at, at < end ? at + 1 : at};
    while (part.end < end && *part.end != '_' && *part.end != '-' &&
           !(is_capital(*part.end) && !is_capital(part.end[-1])))
        part.end++;
    return part;
}

typedef enum {
    NAME_PLAIN,
    NAME_AMBIGUOUS, /* also a word of ordinary sentences: "the next token: CUDA error" */
    NAME_SECRET,
} NameKind;

static NameKind kind_of_name(Stretch name) {
    static const char anywhere[] = "secret password passwd passphrase apikey authtoken accesstoken "
                                   "accesskey secretkey privatekey sshpass rootpw ";
    static const char last[] = "token credential credentials creds auth authorization cookie ";
    static const char last_of_several[] = "key pass pwd pw pat signature ";
    static const char of_a_model[] = "max num pad eos bos unk sep cls tiktoken ";
    while (name.end > name.start && (is_digit(name.end[-1]) || name.end[-1] == '_'))
        name.end--; /* HF_TOKEN_2 */
    bool variable = is_in_capitals(name), of_model = false;
    size_t count = 0;
    Stretch final = {0};
    for (Stretch part = next_part(name.start, name.end); length_of(part);
         part = next_part(part.end, name.end), count++) {
        if (is_one_of(part, "nopasswd ")) /* of sudoers */
            return NAME_PLAIN;
        if (ends_in_one_of(part, anywhere) || (variable && !of_model && is_one_of(part, "token ")))
            return NAME_SECRET;
        of_model = is_one_of(part, of_a_model);
        if (of_model &&
            (part.end == name.end || is_one_of((Stretch){part.end, name.end}, "_token ")))
            return NAME_PLAIN;
        final = part;
    }
    if (variable && is_one_of(final, "keys secrets passwords "))
        return NAME_SECRET;
    if (count > 1)
        return is_one_of(final, last) || is_one_of(final, last_of_several) ? NAME_SECRET
                                                                           : NAME_PLAIN;
    if (is_one_of(final, "authorization cookie "))
        return NAME_SECRET;
    return ends_in_one_of(final, last) || (variable && is_one_of(final, "key pass pat "))
               ? NAME_AMBIGUOUS
               : NAME_PLAIN;
}

bool is_secret_name(const char *name) {
    return kind_of_name((Stretch){name, name + strlen(name)}) != NAME_PLAIN;
}

/* Of a quotation mark, which inside a JSON string has a backslash before it, and inside a shell's
 * quotation takes four characters, or more if quoted again. Python triples it. */
static size_t quote_length(const char *at) {
    if (str_starts(at, "'\\''"))
        return strspn(at, "'\\");
    if (str_starts(at, "'''") || str_starts(at, "\"\"\""))
        return 3;
    size_t escapes = strspn(at, "\\");
    return at[escapes] == '"' || at[escapes] == '\'' ? escapes + 1 : 0;
}

/* $TOKEN, ${TOKEN} and $(cat file) say where a secret is, and hold none. */
static bool is_reference(const char *value) {
    Stretch name = {value + 1, *value ? end_of_word(value + 1) : value};
    return *value == '$' &&
           (value[1] == '{' || value[1] == '(' || (is_capital(value[1]) && is_in_capitals(name)));
}

/* Up to the next space, less the punctuation of what encloses it. */
static Stretch bare_value(const char *at, const char *ends) {
    Stretch value = {at, at + strcspn(at, ends)};
    while (value.end > at && strchr("\"'`\\,;)]}", value.end[-1]))
        value.end--;
    return value;
}

static const char *after_scheme(const char *at) {
    Stretch word = {at, end_of_word(at)};
    bool scheme = *word.end == ' ' &&
                  is_one_of(word, "bearer basic token digest negotiate ntlm apikey api-key key ");
    return scheme ? word.end + strspn(word.end, " ") : at;
}

static Stretch value_at(const char *at) {
    at += *at == 'b' && quote_length(at + 1); /* Python's bytes */
    size_t opening = quote_length(at);
    const char *start = after_scheme(at + opening), *end = start;
    if (is_reference(start))
        return (Stretch){0};
    if (!opening)
        return bare_value(start, SPACES);
    while (*end && *end != '\n' && strncmp(end, at, opening) != 0)
        end += opening == 1 && *end == '\\' && end[1] ? 2 : 1;
    return (Stretch){start, end};
}

static bool starts_sentence(const char *word) {
    enum { LONGEST_WORD = 15 };
    const char *at = word;
    while (is_letter(*at))
        at++;
    at += *at == ':';
    return *at == ' ' && is_letter(at[1]) && at - word <= LONGEST_WORD;
}

/* A header's value may be several words: a scheme that we do not know, or a list of cookies. */
static Stretch with_rest_of_header(const Scan *scan, const char *at, Stretch value) {
    if (ends_in_one_of(scan->word, "authorization ") && value.start == at && *value.end == ' ' &&
        !str_starts(at, SECRET_MASK))
        value.end = bare_value(value.end + 1, SPACES).end;
    while (!scan->is_script && ends_in_one_of(scan->word, "cookie ") && str_starts(value.end, "; "))
        value.end = bare_value(value.end + 2, SPACES).end;
    return value;
}

static bool is_path(const char *text) {
    return strchr("/~.", *text) || (is_letter(*text) && text[1] == ':');
}

/* Whether a long run of it mixes letters with digits, or keeps changing case. */
static bool looks_random(Stretch value) {
    enum { SHORTEST = 8, CHANGES_OF_CASE = 3 };
    size_t letters = 0, digits = 0, changes = 0;
    for (const char *c = value.start; c < value.end; c++) {
        if (strchr("._-/:, ", *c))
            letters = digits = changes = 0;
        changes += letters && is_capital(*c) && !is_capital(c[-1]);
        letters += is_letter(*c);
        digits += is_digit(*c);
        if (letters + digits >= SHORTEST && letters && (digits || changes >= CHANGES_OF_CASE))
            return !is_path(value.start) || length_of(value) == letters + digits + 1;
    }
    return false;
}

/* After a name that is as often innocent, such as `key` or `sig`, the value has to tell. */
static Stretch value_that_tells(Stretch name, const char *at) {
    enum { LONGEST = 128 }; /* that is looked at first, which keeps a long line's cost linear */
    Stretch final = {0};
    for (Stretch part = next_part(name.start, name.end); length_of(part);
         part = next_part(part.end, name.end))
        final = part;
    if (!is_one_of(final, "key keys sig signature secrets passwords tokens pass pat pwd pw "))
        return (Stretch){0};
    Stretch sample = {at + quote_length(at), at + quote_length(at)};
    while (length_of(sample) < LONGEST && !strchr(SPACES "\"'&;=", *sample.end))
        sample.end++;
    bool password = is_one_of(name, "pwd pw ") && *name.end == '=' && !is_path(sample.start);
    return password || looks_random(sample) ? value_at(at) : (Stretch){0};
}

/* "the password is VALUE", and not "the password is wrong". */
static Stretch stated_value(const Scan *scan) {
    static const char states[] =
        "a an the not no now too still also only in on for to of being set wrong bad incorrect "
        "correct invalid valid empty blank null none ok weak unknown present absent mandatory "
        "optional necessary shown sent ";
    Stretch name = scan->earlier[0];
    const char *at = scan->word.end + (*scan->word.end == ':');
    if (!is_one_of(scan->word, "is was ") || !name.start || name.end + 1 != scan->word.start ||
        *at != ' ')
        return (Stretch){0};
    at += strspn(at, " ");
    Stretch next = {at, end_of_word(at)};
    if (kind_of_name(name) == NAME_SECRET)
        return is_one_of(next, states) || ends_in_one_of(next, "ed ing ") ? (Stretch){0}
                                                                          : value_at(at);
    Stretch value = kind_of_name(name) ? value_at(at) : value_that_tells(name, at);
    return looks_random(value) ? value : (Stretch){0};
}

/* NAME=VALUE, NAME: VALUE, "NAME": "VALUE", NAME => VALUE and <NAME>VALUE. */
static Stretch assigned_value(const Scan *scan) {
    Stretch name = scan->word;
    int before = name.start > scan->text ? (unsigned char)name.start[-1] : ' ';
    if (before == '<' && *name.end == '>' && kind_of_name(name) != NAME_PLAIN)
        return bare_value(name.end + 1, SPACES "<");
    const char *sign = name.end + quote_length(name.end);
    sign += *sign == ']';
    bool spaced = *sign == ' ';
    sign += strspn(sign, " ");
    if ((*sign != '=' && *sign != ':') || sign[1] == *sign)
        return (Stretch){0};
    bool of_two_words =
        is_one_of(name, "key ") && is_one_of(scan->earlier[0], "api access secret license ");
    NameKind kind = of_two_words ? NAME_SECRET : kind_of_name(name);
    const char *at = sign + 1 + (str_starts(sign, "=> ") || str_starts(sign, ":= "));
    at += *sign == ':' || spaced || at > sign + 1 ? strspn(at, " ") : 0;
    if (*sign == ':' && (before == '/' || str_starts(at, "CUDA ") ||
                         (kind == NAME_AMBIGUOUS && starts_sentence(at))))
        return (Stretch){0};
    if (kind == NAME_PLAIN)
        return value_that_tells(name, at);
    Stretch value = value_at(at);
    return value.start ? with_rest_of_header(scan, at, value) : value;
}

/* Where the next word of a command starts, in a shell or in a list of strings; else NULL. */
static const char *next_argument(const char *at) {
    size_t quote = quote_length(at);
    at += quote && at[quote] == ',' ? quote + 1 : 0;
    size_t spaces = strspn(at, " \t");
    return (spaces || at[-1] == ',') && at[spaces] != '-' ? at + spaces : NULL;
}

/* --password VALUE, `ENV HF_TOKEN VALUE`, `Bearer VALUE`, `wandb login VALUE`, a line of .netrc. */
static bool announces_secret(const Scan *scan) {
    Stretch word = scan->word;
    if (str_starts(word.start, "--"))
        return kind_of_name(word) != NAME_PLAIN || is_one_of(word, "--key --pass ");
    if (word.start - scan->text >= 2 && word.start[-2] == '(' && quote_length(word.start - 1))
        return kind_of_name(word) == NAME_SECRET; /* a pair, as Python prints a header */
    if (is_one_of(word, "password ") && is_one_of(scan->earlier[1], "login "))
        return true;
    if (is_one_of(scan->earlier[0], "env set setenv setx ") &&
        (is_in_capitals(word) || memchr(word.start, '_', length_of(word))))
        return kind_of_name(word) != NAME_PLAIN;
    return is_one_of(word, "bearer ") ||
           (is_one_of(word, "login ") && is_one_of(scan->earlier[0], "wandb "));
}

static Stretch announced_value(const Scan *scan) {
    const char *at = next_argument(scan->word.end);
    return at && announces_secret(scan) ? value_at(at) : (Stretch){0};
}

static Stretch password_of_option(const Scan *scan) {
    const PasswordOption *password = scan->command.password;
    if (!password || !str_starts(scan->word.start, password->option))
        return (Stretch){0};
    const char *at = scan->word.start + strlen(password->option), *next = next_argument(at);
    if (next)
        return password->only_joined ? (Stretch){0} : value_at(next);
    bool ports = is_digit(*at) && at[strspn(at, "0123456789")] == ':'; /* of `docker run` */
    return ports ? (Stretch){0} : value_at(at + (*at == '='));
}

/* Where the value of -u starts, which curl also takes as -sSu VALUE and -uVALUE; else NULL. */
static const char *account_at(const Scan *scan) {
    Stretch word = scan->word;
    if (is_one_of(word, "-u --user --proxy-user "))
        return *word.end == '='                                     ? word.end + 1
               : quote_length(word.end) && !next_argument(word.end) ? word.end
                                                                    : next_argument(word.end);
    if (!scan->command.is_curl || *word.start != '-')
        return NULL;
    const char *letter = word.start + 1 + strspn(word.start + 1, "sSLfkvOiI");
    if (*letter != 'u' && *letter != 'U')
        return NULL;
    return next_argument(letter + 1) ? next_argument(letter + 1) : letter + 1;
}

/* curl's USER:PASSWORD, and not Docker's USER:GROUP. */
static Stretch password_of_account(Scan *scan) {
    const char *at = account_at(scan);
    if (!at || (scan->account_end && at < scan->account_end))
        return (Stretch){0};
    Stretch account = value_at(at);
    scan->account_end = account.end;
    const char *colon = account.start ? memchr(account.start, ':', length_of(account)) : NULL;
    if (!colon || is_reference(colon + 1))
        return (Stretch){0};
    Stretch user = {account.start, colon}, rest = {colon + 1, account.end};
    bool group = is_digit(*user.start) ||
                 is_one_of(rest, "0 root users staff nogroup video docker ") ||
                 (length_of(user) == length_of(rest) &&
                  memcmp(user.start, rest.start, length_of(user)) == 0);
    return group && !scan->command.is_curl ? (Stretch){0} : rest;
}

/* Whether the word shows that its command reads a secret from its input. */
static bool asks_for_secret(Stretch word, Stretch before) {
    return is_one_of(word,
                     "--password-stdin --with-token --passphrase-fd chpasswd passwd smbpasswd "
                     "vncpasswd kinit login ") ||
           (is_one_of(before, "sudo ") && str_starts(word.start, "-S"));
}

/* Where the command ends that `at` stands in. Quoted text and a continued line go on. */
static const char *end_of_command(const char *at) {
    for (char quote = 0; *at && *at != '\n' && (quote || !strchr(";&|", *at)); at++) {
        if (*at == '\\' && at[1])
            at++;
        else if (*at == quote)
            quote = 0;
        else if (!quote && (*at == '"' || *at == '\''))
            quote = *at;
    }
    return at;
}

/* Looks ahead from an echo, for a pipe into a command that reads a secret. */
static void note_echo(Scan *scan) {
    if (!is_one_of(scan->word, "echo printf ") || (scan->echo_end && scan->at <= scan->echo_end))
        return;
    const char *at = scan->echo_end = end_of_command(scan->at);
    scan->echoes_secret = false;
    if (*at++ != '|' || memmem(scan->at, (size_t)(at - scan->at), "$(", 2))
        return;
    Stretch before = {0};
    for (const char *end = end_of_command(at); at < end; at++) {
        Stretch word = {at, end_of_word(at)};
        scan->echoes_secret |= asks_for_secret(word, before);
        before = length_of(word) ? word : before;
        at = word.end;
    }
}

/* The next piece of what such an echo writes. */
static Stretch echoed_secret(Scan *scan) {
    while (scan->echoes_secret && scan->at < scan->echo_end) {
        const char *at = scan->at;
        Stretch piece = {at, at + strcspn(at, " " SYNTAX)};
        scan->at = length_of(piece) ? piece.end : at + 1;
        bool variable = is_reference(at - 1) || str_starts(at - 2, "${");
        if (variable && end_of_word(at) < piece.end)
            piece.start = end_of_word(at) + 1; /* $USER:PASSWORD */
        else if (variable || is_one_of(piece, at[-1] == '\\' ? "n " : "-n -e %s "))
            continue;
        if (length_of(piece))
            return piece;
    }
    return (Stretch){0};
}

static void note_command(Scan *scan) {
    for (size_t i = 0; i < ARRAY_COUNT(password_options); i++)
        if (is_one_of(scan->word, password_options[i].programs))
            scan->command.password = &password_options[i];
    scan->command.is_curl |= is_one_of(scan->word, "curl ");
    scan->command.reads_secret |= asks_for_secret(scan->word, scan->earlier[0]);
    note_echo(scan);
}

/* A token that was taken for a package's name has been normalised as one. */
static bool has_prefix(const char *word, const char *prefix) {
    for (; *prefix && (*word == *prefix || (*word == '-' && *prefix == '_')); word++)
        prefix++;
    return !*prefix;
}

/* What follows the prefix must look random: hf_hub_download is a function. */
static Stretch issued_token(const Scan *scan) {
    enum { SHORTEST = 16 };
    static const char *const prefixes[] = {
        "hf_",    "ghp_",      "gho_", "ghs_", "ghu_",  "ghr_",  "github_pat_", "glpat-",
        "sk-",    "AKIA",      "ASIA", "AIza", "xoxb-", "xoxp-", "xoxa-",       "pypi-",
        "nvapi-", "dckr_pat_", "npm_", "gsk_", "r8_",   "ya29",  "eyJ",         "wandb_v1_"};
    Stretch word = {scan->word.start + strspn(scan->word.start, "-"), scan->word.end};
    for (size_t i = 0; length_of(word) >= SHORTEST && i < ARRAY_COUNT(prefixes); i++) {
        if (!has_prefix(word.start, prefixes[i]))
            continue;
        size_t run = 0, longest = 0;
        bool mixed = false;
        for (const char *c = word.start + strlen(prefixes[i]); c < word.end; c++) {
            run = *c == '_' || *c == '-' ? 0 : run + 1;
            longest = run > longest ? run : longest;
            mixed |= is_capital(*c);
        }
        if (longest < (mixed ? SHORTEST / 2 : 2 * SHORTEST))
            continue;
        while (*word.end == '.' && str_starts(word.start, "eyJ") && is_word_character(word.end[1]))
            word.end = end_of_word(word.end + 1); /* the three parts of a JSON Web Token */
        return word;
    }
    return (Stretch){0};
}

/* All that stands before the host, since a token may be given as the user's name. People leave `@`
 * and `/` in a password unescaped. */
static Stretch user_of_url(Scan *scan) {
    const char *start = scan->word.end;
    if (!str_starts(start, "://") && !str_starts(start, ":\\/\\/"))
        return (Stretch){0};
    start += 1 + strspn(start + 1, "\\/");
    scan->in_url = true;
    const char *last = NULL;
    bool password = false;
    for (const char *c = start; *c && !strchr(SPACES "\"", *c) && !str_starts(c, "://"); c++) {
        if (*c == '/' && (!password || (last && memchr(last, '.', (size_t)(c - last)))))
            break;
        password |= *c == ':' && !strchr("/", c[1 + strspn(c + 1, "0123456789")]);
        last = *c == '@' ? c : last;
    }
    Stretch user = {start, last};
    bool is_file = is_one_of(scan->word, "file docker oras library ");
    return last && !is_file && !is_one_of(user, "git ") ? user : (Stretch){0};
}

/* USER:PASSWORD@HOST with no scheme, as in a proxy's address. IMAGE:TAG@sha256:... is none. */
static Stretch password_before_host(const Scan *scan) {
    const char *start = scan->word.end;
    if (*start++ != ':')
        return (Stretch){0};
    const char *end = start + strcspn(start, SPACES "/:@\"'");
    const char *rest = *end == '@' ? end_of_word(end + 1) : end;
    bool host = *end == '@' && (*rest == '.' || (*rest == ':' && !str_starts(end, "@sha")));
    return host ? (Stretch){start, end} : (Stretch){0};
}

/* A conda channel's /t/TOKEN/, and the path of a web hook. */
static Stretch secret_of_path(const Scan *scan) {
    Stretch word = scan->word;
    if (!scan->in_url || *word.end != '/')
        return (Stretch){0};
    if (str_starts(word.start - 1, "/t/") && *end_of_word(word.end + 1) == '/')
        return (Stretch){word.end + 1, end_of_word(word.end + 1)};
    bool hook = is_one_of(word, "webhooks ") ||
                (is_one_of(word, "services ") && is_one_of(scan->earlier[1], "slack "));
    return hook ? bare_value(word.end + 1, SPACES) : (Stretch){0};
}

/* Signed links have too many names for their keys to list, so no value of a query is kept. */
static Stretch value_of_query(Scan *scan) {
    const char *at = scan->at, *name_end = at + 1;
    while (is_word_character(*name_end) || *name_end == '.')
        name_end++;
    bool named = name_end > at + 1 && *name_end == '=';
    if (*at == '?' ? !named && !scan->in_url : !scan->in_query)
        return (Stretch){0};
    scan->in_query = true;
    return bare_value(named ? name_end + 1 : at + 1, SPACES "&#\"'<>");
}

static Stretch secret_at_word(Scan *scan) {
    scan->earlier[1] = scan->earlier[0];
    scan->earlier[0] = scan->word;
    scan->word = (Stretch){scan->at, end_of_word(scan->at)};
    scan->at = scan->word.end;
    note_command(scan);
    Stretch secret = issued_token(scan);
    secret = length_of(secret) ? secret : user_of_url(scan);
    secret = length_of(secret) ? secret : password_of_option(scan);
    secret = length_of(secret) ? secret : password_of_account(scan);
    secret = length_of(secret) ? secret : assigned_value(scan);
    secret = length_of(secret) ? secret : stated_value(scan);
    secret = length_of(secret) ? secret : announced_value(scan);
    secret = length_of(secret) ? secret : password_before_host(scan);
    return length_of(secret) ? secret : secret_of_path(scan);
}

static Stretch secret_at_sign(Scan *scan) {
    const char *at = scan->at;
    Stretch secret = {0};
    if (*at == '?' || *at == '&')
        secret = value_of_query(scan);
    else if (scan->command.reads_secret && str_starts(at, "<<<"))
        secret = value_at(at + 3 + strspn(at + 3, " "));
    if (is_space(*at) || str_starts(at, "\\\n"))
        scan->in_url = scan->in_query = false;
    if (strchr("\n;&|", *at))
        scan->command = (Command){0};
    scan->at += str_starts(at, "\\\n") ? 2 : 1;
    return secret;
}

static Stretch next_secret(Scan *scan) {
    while (*scan->at) {
        Stretch secret = echoed_secret(scan);
        if (!length_of(secret))
            secret = is_word_character(*scan->at) ? secret_at_word(scan) : secret_at_sign(scan);
        if (length_of(secret)) {
            scan->at = secret.end;
            return secret;
        }
    }
    return (Stretch){0};
}

const char *excerpt_without_secrets(Arena *arena, const char *text, size_t start, size_t end) {
    Scan scan = {text, text};
    Buffer kept = {arena};
    const char *from = text + start, *to = text + end;
    for (Stretch secret; from < to && (secret = next_secret(&scan)).start && secret.start < to;) {
        if (secret.end <= from)
            continue;
        buffer_add_bytes(&kept, from, secret.start > from ? (size_t)(secret.start - from) : 0);
        buffer_add(&kept, SECRET_MASK);
        from = secret.end;
    }
    if (!kept.length && !start && !*to)
        return text;
    if (from < to)
        buffer_add_bytes(&kept, from, (size_t)(to - from));
    return buffer_text(&kept);
}

const char *without_secrets(Arena *arena, const char *text) {
    return excerpt_without_secrets(arena, text, 0, strlen(text));
}

const char *script_without_secrets(Arena *arena, const char *text) {
    Scan scan = {text, text, .is_script = true};
    Buffer kept = {arena};
    for (Stretch secret; (secret = next_secret(&scan)).start;) {
        const char *syntax = ends_in_one_of(scan.word, "authorization ") ? SYNTAX : " " SYNTAX;
        for (scan.at = secret.start; scan.at < secret.end && !strchr(syntax, *scan.at);)
            scan.at++;
        buffer_add_bytes(&kept, text, (size_t)(secret.start - text));
        buffer_add(&kept, scan.at > secret.start ? SECRET_MASK : "");
        text = scan.at;
    }
    buffer_add(&kept, text);
    return buffer_text(&kept);
}
