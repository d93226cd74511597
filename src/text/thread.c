/* Tells the first reporter's words from the rest of a thread. Where comments are headed by their
 * authors' names, those decide. Elsewhere a report ends only on good evidence, since a reporter's
 * own rules and headings look just like the joints between comments. */
#include "text/prose/context.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    size_t start;
    const char *author; /* NULL where the heading names none */
} Post;

typedef VEC(Post) Posts;

#define NAME "(?<![\\w.-])@?([a-z0-9][\\w.-]{0,38}+)(?:\\[bot\\])?"
#define MONTH "(?:jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec)[a-z]{0,6}"
#define DATE                                                                                       \
    "(?:" MONTH " \\d|\\d\\d? " MONTH "|20\\d\\d-\\d\\d|yesterday|last (?:week|month|year)|"       \
    "(?:about )?(?:an?|\\d+) ?[a-z]+ ago)"
#define ROLE "(?: \\((?:author|contributor|collaborator|member|owner|none)\\))?"

/* Group 1 is the author. */
static const char *const headings[] = {
    /* GitHub's pages, its command-line client and its API. */
    NAME "\\**" ROLE " commented(?::| (?:on |at |• |\\()?" DATE "| • \\d)",
    NAME " opened (?:this issue )?(?:on )?" DATE,
    NAME " on " MONTH
         " \\d\\d?, 20\\d\\d (?:· edited|contributor|member|collaborator|author|owner)",
    "\\bauthor: ([\\w.-]+) (?:association|labels):",
    "\"(?:user|author)\": ?\\{[^{}]{0,120}?\"login\": ?\"([^\"]+)\"",
    /* Archives of issues. */
    NAME " · (?:description|comment|review) · ",
    "\\[turn \\d+ by ([\\w.-]+)",
    "\\b(?:comment|reply|answer|posted|issue|opened|reported)(?: #?\\d+)? by "
    "\\**@?([\\w.-]+)\\**(?::| (?:on |at )?\\(?" DATE "| ?[-=]{3})",
    "(?<!@)\\busername_(\\d+):",
    /* Discourse's pages and raw text. */
    NAME "(?: \\([^()]{1,40}\\))? " MONTH " \\d\\d?, 20\\d\\d, \\d\\d?:\\d\\d ?[ap]m #?\\d",
    NAME " \\| 20[\\d: -]{17} utc \\| #\\d",
    /* Mail. */
    "\\bfrom: (?:[^ ]+ ){0,4}?<?([\\w.+-]+)(?:@| at )[\\w-]+\\.[\\w.]+>? "
    ".{0,160}?\\b(?:date|subject): ",
    "(?<!\\bas )(?<!\\bas @)" NAME ">?\\** wrote:",
};

/* Joints that name no author. */
static const char *const joints[] = {
    "\\b\\d+ answers? (?:\\d+ )?sorted by",
    ("(?:##|[-=]{3}|\\*\\*|\\[) ?(?:comments?|repl(?:y|ies)|(?:accepted |top )?answers?)(?: "
     "#?\\d+)?:? ?(?:[-=]{3}|\\*\\*|\\]|##)"),
    "## (?:comment|reply|answer) #?\\d",
    "<issue_comment>(?!username_| ?title)",
};

/* Where the first word of failure ends; past the end where there is none. */
static size_t first_failure(const Document *thread) {
    Match match;
    bool found = document_find(thread,
                               "error|fail|false|crash|cannot|can't|unable|hang|stuck|slow|minutes|"
                               "not (?:found|work|avail|detect|compat|support)|too old|错|失败",
                               0, &match);
    return found ? match.end : thread->end + 1;
}

static int by_start(const void *a, const void *b) {
    size_t first = ((const Post *)a)->start, second = ((const Post *)b)->start;
    return (first > second) - (first < second);
}

static Posts find_posts(const Document *thread) {
    Posts posts = {0};
    size_t failure = first_failure(thread);
    for (size_t i = 0; i < ARRAY_COUNT(headings); i++)
        FOR_EACH_MATCH (match, thread, headings[i])
            if (!strstr(" i he she they you we who it and someone ",
                        str_format(thread->arena, " %s ", match.group[1])))
                VEC_PUSH(thread->arena, posts, (Post){match.start, match.group[1]});
    for (size_t i = 0; i < ARRAY_COUNT(joints); i++)
        FOR_EACH_MATCH (match, thread, joints[i])
            if (failure <= match.start)
                VEC_PUSH(thread->arena, posts, (Post){match.start, NULL});
    if (posts.count)
        qsort(posts.items, posts.count, sizeof *posts.items, by_start);
    return posts;
}

/* Text before the first heading is either a title or a report whose own heading was not copied. */
static bool opens_with_heading(const Document *thread, const Post *first) {
    enum { LONGEST_TITLE = 250, LONGEST_PAGE_HEADER = 3000 };
    size_t length = first->start - thread->start;
    bool failed = first_failure(thread) <= first->start;
    if (!first->author)
        return false;
    if (text_after(thread, first->start,
                   "\\G(?:[^ ]+ (?:opened|· description)|\\[turn 0|username_0|author: [^ ]+ "
                   "labels|\"|"
                   "(?:issue|opened|reported) by|.{0,80}?(?:\\d[ap]m|utc \\|) #?1\\b)",
                   NULL))
        return length < LONGEST_PAGE_HEADER || !failed;
    Document before = document_part(thread, thread->start, first->start);
    return !failed ||
           (length < LONGEST_TITLE &&
            (document_has(&before, "\\G(?:# |title)|#\\d+ .{0,80}$") ||
             !document_has(&before, "\\b(?:i|my|we|traceback)\\b|\\d\\.\\d.*\\d\\.\\d")));
}

/* Where someone joins in with the same trouble, after a report that stands; else the end. */
static size_t first_echo(const Document *report) {
    enum { SHORTEST_REPORT = 100, LONGEST_TITLE = 256 };
    size_t failure = first_failure(report);
    FOR_EACH_MATCH (
        match, report,
        "\\b(?:same (?:(?:problem|issue|error|thing|bug) )?(?:here|for me)\\b|me too\\b|"
        "(?:in my case|for me),? (?:it|the (?:problem|issue|cause|reason|fix|solution)) "
        "(?:was|turned out)\\b|"
        "(?:i|we)(?:'m|’m|'ve| am| are| have)?(?: also)? (?:have|having|had|get|getting|got|see|"
        "seeing|face|facing|faced|meet|met|hit|hitting|encounter(?:ed|ing)?|experienc(?:e|ed|ing)|"
        "r[au]n(?:ning)? into) (?:(exactly the same|the exact same|the same|same|a "
        "similar|similar) "
        "(?:problem|issue|error|bug)|this(?: problem| issue| error)?,? (?:too|as well))|"
        "(?:i|we)(?:'m|’m| am| are)? also (?:have|having|get|getting|seeing|facing|experiencing) "
        "this (?:problem|issue)|(?:i )?can confirm (?:this|the same))|(?<=[.!?`-] )\\+1[,.! ](?= "
        "?[a-z]{2})|"
        "(?:我也(?:遇到|碰到|是这)|同样的问题|同问)") {
        if (match.start < report->start + SHORTEST_REPORT || match.start < failure)
            continue;
        /* A message alone, with no number in it, is the title of the post that follows. */
        Document before = document_part(report, report->start, match.start);
        if (match.start < report->start + LONGEST_TITLE && !document_has(&before, "\\d|---|\\?"))
            continue;
        /* "I reinstalled it and I get the same error" is the reporter still. */
        if (text_before(
                report, match.start,
                "(?:\\b(?:but|and|still|yet|then|that|so|however|though|if|when|where|because|is|"
                "it's|the|for|to)|[a-z0-9],|还是|也是|出现|有)"
                ",? ?$|\\b(?:tried|reinstall|downgrad|upgrad|edit|update)[^.]{0,70}\\.? $") &&
            !text_before(report, match.start, "\\b(?:hi|hello|hey)(?: all| there)?, $"))
            continue;
        if (match.group[1] &&
            text_after(report, match.end,
                       "\\G (?:when|if|after|with(?:out)?|using|on|in|for|as "
                       "(?:above|before)|again|even|regardless)\\b",
                       NULL) &&
            !text_before(report, match.start,
                         "(?:---|===|\\b(?:hi|hello|thanks|thank you)\\b.{0,12}) $"))
            continue;
        return match.start;
    }
    return report->end;
}

/* Where a tool's output shows another driver than it did in the report; else the end. */
static size_t first_other_machine(const Document *report) {
    Match first = {0};
    size_t failure = first_failure(report);
    FOR_EACH_MATCH (match, report,
                    "(?:nvidia|nvidia-smi [\\d.]+) driver version: (\\d{3}\\.\\d+)") {
        if (!first.source)
            first = match;
        if (str_equal(first.group[1], match.group[1]) || match.start < failure)
            continue;
        /* collect_env names the driver half-way down. */
        size_t start = match.start;
        Document between = document_part(report, first.end, match.start);
        if (str_starts(match.group[0], "nvidia driver"))
            FOR_EACH_MATCH (opening, &between, "pytorch version: [^ ]+ is debug")
                start = opening.start;
        if (failure <= start)
            return start;
    }
    return report->end;
}

/* From such a comment on, the reporter describes a machine that has been changed. */
static bool tells_of_change(const Document *post) {
    return document_has(
        post, "(?<!not )(?<!n't )(?<!be )\\b(?:solved|fixed (?:it|the|this|by)|resolved|"
              "now (?:i get|i.m getting|i am getting|it (?:says|fails))(?! it\\b| the same)|"
              "(?:get|got|getting) a (?:new|different) error|"
              "did the trick|works? (?:fine |well |perfectly )?now|(?:it|that|this) worked|"
              "now (?:it |everything )?(?:works|is working)|working (?:fine "
              ")?now|(?:i|i.ve|have|after|just) (?:up|down)grad(?:ed|ing))\\b|解决了");
}

static void leave_out(Draft *draft, size_t start, size_t end, size_t *others) {
    draft_erase(draft, start, end);
    if (start < end && start < *others)
        *others = start;
}

Document first_report(const Document *thread, size_t *others) {
    Posts posts = find_posts(thread);
    bool headed = posts.count && opens_with_heading(thread, &posts.items[0]);
    const char *reporter = headed ? posts.items[0].author : NULL;
    /* A page names the reporter twice: under the title, and over the report. */
    size_t later = headed;
    while (later < posts.count && str_equal(posts.items[later].author, reporter) && later < 2)
        later++;
    size_t end = later < posts.count ? posts.items[later].start : thread->end;
    Document report = document_part(thread, thread->start, end);
    if (!headed || posts.count == 1) {
        report.end = first_echo(&report);
        report.end = first_other_machine(&report);
    }
    *others = thread->end;
    if (report.end == thread->end)
        return report;

    Draft draft = draft_of(thread);
    draft.document.end = report.end;
    leave_out(&draft, report.end, end, others);
    bool changed = false;
    for (size_t i = later; i < posts.count; i++) {
        Document post = document_part(thread, posts.items[i].start,
                                      i + 1 < posts.count ? posts.items[i + 1].start : thread->end);
        /* GitHub marks the reporter's comments, which serves where the first heading is missing. */
        bool own = reporter ? str_equal(posts.items[i].author, reporter)
                            : text_before(thread, post.start, "\\bauthor $") ||
                                  text_after(thread, post.start, "\\G[^ ]+ \\(author\\)", NULL);
        changed |= own && tells_of_change(&post);
        if (own && !changed &&
            !document_has(
                &post,
                "\\b(?:another|other|different) (?:machine|server|computer|pc|node|box|laptop)"))
            draft.document.end = post.end;
        else
            leave_out(&draft, post.start, post.end, others);
    }
    return draft.document;
}
