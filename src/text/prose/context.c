#include "text/prose/context.h"

#include <string.h>

enum { REACH_BEFORE = 90, REACH_AFTER = 160 };

static size_t back_from(size_t offset, size_t distance) {
    return offset > distance ? offset - distance : 0;
}

bool text_before(const Document *document, size_t offset, const char *pattern) {
    Document part = document_part(document, back_from(offset, REACH_BEFORE), offset);
    return document_has(&part, pattern);
}

bool text_after(const Document *document, size_t offset, const char *pattern, Match *match) {
    Document part = document_part(document, offset, offset + REACH_AFTER);
    return match ? document_find(&part, pattern, offset, match) : document_has(&part, pattern);
}

bool version_after(const Document *document, size_t offset, Match *version) {
    return text_after(
        document, offset,
        "\\G(?:\\((?:use command|if |e\\.g)[^)]{0,50}\\)|\\(gpu\\?\\)|" MARKS
        "|[-_@]|v[\\d.]+(?:-rc\\d)?-\\d+-g[0-9a-f]++|\\.__|"
        "ver(?:sio|iso|sió|so)ns?(?: or commit id| number| used| "
        "installed)?|versão|ver\\.|версия|версии|"
        "版本(?:号)?|最高(?:支持)?(?:到)?|バージョン|버전|的|为|是|は|는|은|(?:is|was|ist|es|"
        "est|now|currently|installed|shows|reports|says|"
        "stable|nightly|gpu|release|on (?:this|my|the) [a-z]+|i (?:have|use|am using)|as|are you "
        "using\\?|(?:from )?v?\\d[\\d.]* (?:to|->))(?![a-z])|v(?=[ .]?\\d)\\.?)"
        "{0,16}+"
        "((\\d++(?:\\.\\d++){0,3})(?:(?:a|b|-?rc|\\.?dev|\\.post)\\d+)*+"
        "(?:\\+(?:cu\\d|cuda\\d\\d(?!\\.\\d)|cpu|rocm|xpu|git|nv|[0-9a-f]{6})[a-z0-9]*(?:\\.[a-z0-"
        "9]+)*)?)",
        version);
}

bool within_path(const Document *document, size_t offset) {
    enum { LONGEST = 200 };
    const char *text = document->text;
    size_t start = offset, slashes = 0;
    while (start > document->start && offset - start < LONGEST && text[start - 1] != ' ')
        start--;
    for (size_t i = start; i < offset; i++) {
        bool root = i == start || strchr("\"'`(=:~.", text[i - 1]);
        slashes += text[i] == '\\' || (text[i] == '/' && root) ? 3 : text[i] == '/';
    }
    return slashes >= 3;
}

/* Up to N words within one clause. */
#define WORDS(N)                                                                                   \
    "(?:(?!but |however|while |whereas|and (?:now|then|i) |now |not |fail)"                        \
    "(?:[a-z0-9*`'\"(+=_/\\[\\]-]|\\.(?! ))++ ){0," #N "}[*`'\"(]*"
#define FILLERS                                                                                    \
    "(?:(?:an?|the|my|our|using|with|to|of|nvidia|version|install(?:ing)?|use|latest|least|"       \
    "older|newer) ){0,4}[*`'\"(]*"
#define MACHINE                                                                                    \
    "(?:machine|box|pc|server|computer|laptop|desktop|workstation|node|system|host|cluster|"       \
    "env|venv|environment|setup|instance)s?"
#define WELL "(?:just )?(?:fine|well|ok|okay|perfectly|great|correctly|normally|flawlessly)"

static bool is_required_or_past(const Document *document, size_t start, size_t end) {
    return text_before(
               document, start,
               "\\b(?:requir(?:es?|ed|ing)|(?<!i )needs?|needed|at least|minimum(?: required| "
               "supported)?|"
               "(?<!not )(?<!n't )(?<!no )supports?|supported up to|recommend(?:s|ed)?|"
               "suggest(?:s|ed)?|(?:should|must|could|can|do) (?:i |you )?(?:use|install|be|have)|"
               "please (?:use|install)|(?<!i )try|(?<!had to )(?:upgrade|downgrade|update|switch) "
               "to|"
               "prior to|newer than|older than|later than|instead of|rather than|such as|unlike|"
               "previously(?: used| had| on)?|used to (?:have|use|be on)|uninstall(?:ed|ing)?|"
               "removed?|purged?|(?:fixed|added|introduced|removed|deprecated|dropped) in|"
               "as (?:it (?:is|was|does) )?on|compared (?:to|with)|(?<!but |are |do )you(?:'re| "
               "are)? "
               "(?:have|use|using)|as of|(?:deprecated|removed|available|supported) since|starting "
               "(?:from|with|in)|existing installation:|was "
               "built for:|the requirement|distribution found for|"
               "(?:graded|grading|updated|updating|moved|moving|switched|switching|migrated) from"
               "(?!.{0,30}\\d (?:to|->) v?\\d)) " FILLERS
               "$|(?:需要|要求|至少|建议|推荐|之前)(?:(?:使)?用|是|安装)? ?$") ||
           text_after(document, end,
                      "\\G[*`'\")]*(?:\\+(?: |$)(?!cu)| ?(?:or|and) (?:newer|later|above|higher|up|"
                      "greater|older|earlier|below|lower)\\b| (?:is|are) "
                      "(?:required|needed|recommended)| (?:is|was) the last| \\(you have| "
                      "?(?:及|或)?以上)",
                      NULL);
}

static bool is_elsewhere(const Document *document, size_t start) {
    return text_before(document, start,
                       "\\b(?:another|other|different|previous|old|colleague's|friend's) "
                       "(?:[a-z]+ )?" MACHINE "(?:,? " WORDS(8) "| \\([^)]{0,60})$|另一台.{0,24}$");
}

static bool is_said_to_work(const Document *document, size_t start, size_t end) {
    return text_before(
               document, start,
               "(?<!not )(?<!n't )(?<!n’t )(?<!nt )(?<!never )(?<!longer )(?<!to )(?<!it )"
               "(?<!nothing )\\b(?:(?:work|run|running|working|ran|runs|is|was|trains?) " WELL
               ")(?: for me)? (?:on|with|in|under|using|when using) " WORDS(
                   4) "$|"
                      "(?<!never )(?<!longer )(?<!nothing )(?<!not )(?<!n't "
                      ")\\b(?:works|worked|passes|succeeds|"
                      "it (?:runs|ran|is|was) " WELL
                      "|no (?:such )?(?:problems?|issues?|errors?|trouble)|nothing wrong|"
                      "(?:not|n't) (?:happen|occur))(?: " WELL ")?(?: for me)? "
                      "(?:on|with|in|under|using|when using|(?:if|when) i (?:use|install)) " WORDS(
                          4) "$") ||
           text_after(document, end,
                      "\\G[*`'\")\\]]*,? (?:(?!but |not |no |never |nothing |and |which |that |to "
                      ")[a-z]+ ){0,3}?"
                      "(?:works|worked|(?:runs?|ran|work|is working) " WELL
                      "|(?:has|have|had) no (?:such )?(?:problem|issue|trouble)|"
                      "(?:fix|solv|resolv)e[sd] (?:it|this|the))\\b|"
                      "\\G ?(?:上|下|时)?(?:是|就|都|则)?(?:可以正常|能正常|正常|没(?:有)?问题)",
                      NULL);
}

static bool is_tried(const Document *document, size_t start) {
    return text_before(document, start,
                       "\\b(?:tried|i need|tested|went through|downgrad(?:ed|ing)|revert(?:ed|ing)|"
                       "going to|roll(?:ed|ing) back|same (?:with|on|for)|no different on) " WORDS(
                           3) "$|(?:试过|试了|尝试|尝试了) ?$");
}

static bool heads_list(const Document *document, size_t end) {
    return text_after(document, end, "\\G(?:, ?|/| and | or )v?\\d+\\.\\d+(?![\\d.]* ?[gm]i?b)",
                      NULL);
}

static bool is_singled_out(const Document *document, size_t start, size_t end) {
    Document mention = document_part(document, start, end);
    return document_has(&mention, "(?::|：|__|\\||version)" MARKS "*v?\\d") ||
           text_after(
               document, end,
               "\\G[*`]* (?:fails|crashes|hangs|throws|does(?: not|n't) (?:work|detect|see|find))",
               NULL);
}

Standing standing_of(const Document *document, size_t start, size_t end) {
    if (is_required_or_past(document, start, end) || is_elsewhere(document, start))
        return STANDING_ASIDE;
    if (is_said_to_work(document, start, end))
        return STANDING_WORKS;
    bool tried = is_tried(document, start), one_of_several = heads_list(document, end);
    if (tried || one_of_several)
        return tried && one_of_several ? STANDING_ASIDE : STANDING_TRIED;
    return is_singled_out(document, start, end) ? STANDING_FIELD : STANDING_PLAIN;
}

static bool is_denied(const Document *document, size_t start) {
    return text_before(document, start,
                       "(?:\\b(?:no|not|without|outside|never|non)|n't)"
                       "(?: (?:of|an?|any|the|in|inside|on|under|use|using|running)){0,3}[ -]$|"
                       "(?:没(?:有)?|不)(?:(?:使)?用|是|在) ?$");
}

static bool follows_condition_or_wish(const Document *document, size_t start) {
    return text_before(
        document, start,
        "\\b(?:(?:if|when|whenever|where|unless|whether|in case) (?:the |an? |no |cuda itself |"
        "(?:there|it|i|you|we|they|one|users?)(?: is| are| am| do| does|'s|'m|'re)? )?|"
        "(?:should|please|(?:can|could|may) (?:i|we|you|it|this)|how do (?:i|you|we)|to avoid|"
        "to prevent|(?:option|ability|(?<!un)able|way|flag|possible|reasonable|better|nice|"
        "wants?|like|how|allows? [\\w-]+|force [\\w-]+) to) (?:just |also |automatically |still )?"
        "(?:(?:use|run|train)(?: it| this)?(?: on| with)?(?: the| my)? )?)$|"
        "(?:如果|是否|还是|如何|怎么) ?$");
}

#define UNCHECKED "(?<!check |checked |see |sure |know |even )\\b"
#define CLAUSE WORDS(5)

/* "If the flag is off or no GPU is found". After "if I run it and" comes what happened. */
static bool continues_condition(const Document *document, size_t start) {
    return text_before(document, start,
                       UNCHECKED "(?:if|unless|in case) " CLAUSE "or (?:the |an? )?$") ||
           text_before(document, start,
                       UNCHECKED
                       "(?:if|when) (?!i |we )" CLAUSE
                       "(?:set|given|requested|selected|specified|(?:asks for|requests) \\w+) "
                       "(?:and|but) (?:the |an? )?$");
}

/* "Can the model be trained without using a GPU", but not "can you say why it uses the CPU". */
static bool is_asked_for(const Document *document, size_t start) {
    return (text_after(document, start, "\\G(?:without|cpu|(?:run )?out of|oom)\\b", NULL) &&
            text_before(document, start,
                        "(?<!why )\\b(?:(?:can|could|will|would) (?:i|we|it|this|(?:this|the) "
                        "\\w+)|possible to|way to) "
                        "(?:(?:run|work|train|use|be \\w+)(?: it| this| (?:this|the) \\w+)? )?$|"
                        "(?:#|[.?]) use (?:the )?$")) ||
           (text_before(document, start, "(?:能|会|有)$") &&
            text_after(document, start, "\\G(?:不能|不会|没有)", NULL));
}

/* "Avoids running out of VRAM", "there is no OOM", "people who cannot use a GPU". */
static bool is_averted_or_of_others(const Document *document, size_t start) {
    return text_before(document, start,
                       "\\b(?:avoids|prevents) (?:\\w+ing |an? |vram |gpu )?$|"
                       "\\bso that (?:it|we|they|you) (?:do(?:es)?(?: not|n't)|won't|will "
                       "not|never) (?:run )?$|"
                       "\\b(?:users|people|those|anyone) (?:who|that|with) $") ||
           (text_after(document, start, "\\Goom", NULL) &&
            text_before(document, start, "\\b(?:no|no more) $"));
}

/* "When" alone opens none: people write "error when CUDA is out of memory". Only "if you see"
 * reaches over an exception's name, since a traceback's line may end in `if`. */
#define CONDITION                                                                                  \
    "\\b(?:(?:(?<!even |as |do |happens )if|unless|whether|the case where|"                        \
    "(?<!i |we |to )(?:skip|warn|retry|fall back) (?:[\\w`]+ ){0,4}when) (?:the |an? )?|"          \
    "if you (?:see|get|hit|encounter|run into) (?:the |an? )?[\"'`]?(?:\\w+error: )?"              \
    "(?:cuda error: )?)"

/* A pattern may know only a later part of the message. */
bool is_condition(const Document *document, size_t start) {
    return text_before(document, start,
                       CONDITION
                       "(?:no |cuda |gpu |nvidia |py|torch |pytorch |\\w+ (?:is|was) ){0,2}$") ||
           (text_after(document, start, "\\G(?:is|was) ", NULL) &&
            text_before(document, start, CONDITION "\\w+ $"));
}

bool is_supposed(const Document *document, size_t start) {
    return is_condition(document, start) || follows_condition_or_wish(document, start) ||
           continues_condition(document, start) || is_asked_for(document, start) ||
           is_averted_or_of_others(document, start);
}

bool find_stated(const Document *document, const char *pattern, Match *match) {
    FOR_EACH_MATCH (found, document, pattern)
        if (!within_path(document, found.start) && !is_denied(document, found.start) &&
            standing_of(document, found.start, found.end) >= STANDING_PLAIN) {
            *match = found;
            return true;
        }
    return false;
}

void choice_offer(Choice *choice, Standing standing, const char *value, const Match *mention) {
    if (standing < STANDING_TRIED)
        return;
    Version offered = version_parse(value), held = version_parse(choice->value);
    bool agrees = version_agrees(offered, held);
    bool says_more =
        agrees &&
        (offered.count > held.count ||
         (offered.count == held.count && strchr(value, '+') && !strchr(choice->value, '+')));
    bool displaces = !agrees && standing > choice->standing;
    if (displaces)
        *choice = (Choice){.after_trials = choice->standing == STANDING_TRIED};
    else if (!agrees && standing == choice->standing)
        choice->contested = true;
    if (displaces || says_more) {
        choice->value = value;
        choice->source = mention->source;
        choice->end = mention->end;
    }
    if (standing > choice->standing)
        choice->standing = standing;
}

void choice_offer_all(Choice *choice, const Document *document, const char *pattern) {
    FOR_EACH_MATCH (match, document, pattern)
        choice_offer(choice, standing_of(document, match.start, match.end), match.group[1], &match);
}

bool choice_made(const Choice *choice) {
    bool among_trials = choice->standing == STANDING_TRIED ||
                        (choice->standing == STANDING_PLAIN && choice->after_trials);
    return choice->value && !(among_trials && choice->contested);
}

void choice_state(const Choice *choice, VersionFact *fact) {
    if (choice_made(choice))
        state_version(fact, version_parse(choice->value), choice->source);
}

Draft draft_of(const Document *document) {
    Draft draft = {*document, str_copy(document->arena, document->text),
                   str_copy(document->arena, document->written)};
    draft.document.text = draft.text;
    draft.document.written = draft.written;
    return draft;
}

void draft_erase(Draft *draft, size_t start, size_t end) {
    memset(draft->text + start, ' ', end - start);
    memset(draft->written + start, ' ', end - start);
}
