/* A message may be named without having been seen: a program handles it, a command searches for
 * it, or a form asks about it. */
#include "text/prose/context.h"

#define STRING "f?(?:\"[^\"]{1,200}\"|'[^']{1,200}')"
#define STATUS "(?:cudaerror|cu[a-z]{2,6}_(?:status|error)_)\\w+"

static const char *const mentions[] = {
    /* Forms. */
    "<!--.{0,1200}?-->",
    "[-*] \\[ \\] (?:[^\\[#?:]{1,100}?(?=[-*] \\[.?\\]|##)|[^ ]+(?: [a-z0-9.]+){0,2})",
    /* Denials. */
    "(?:\\bnot|isn't) (?:an?|the(?: usual)?) [\"'`]?(?:cuda )?out of memory",
    /* Release notes, documentation, and what a reader of the thread once had. */
    "\\bfix(?:ed|es) (?:an? |the )?[\"']?cuda out of memory",
    "\\b(?:readme|docs|documentation) (?:says?|states?) [^.?]{1,80}",
    "(?<=.{200})\\bin my case,? (?:it|the \\w+) was .{0,40}?out of memory(?:\\. tried to "
    "allocate)?",
    /* What a program ought to do. */
    "\\b(?:skip(?:s|ped)?|fall back) (?:[\\w`]+ ){0,6}(?:if|when) "
    "\\K[\\w.`]{0,20}is_available\\(\\)`? (?:is|returns) `?false",
    /* Searches. */
    "grep(?: -[\\w-]+){0,6} (?:" STRING "|" STATUS ")",
    /* Source code. A statement in a traceback follows a function's name, not a colon. */
    "if (?:not )?[\\w.]{0,30}is_available\\(\\)(?=:| else )",
    "\\b(?:if|elif|or|and) " STRING
    " (?:not )?in (?:str\\(|repr\\(|[\\w.\\[\\]]{1,30}(?::| or | and ))",
    "\\b(?:if|elif|while) ?\\(?[\\w.>-]{1,40} ?[=!]= ?(?:\\w+(?:\\.|::)){0,4}" STATUS,
    "\\bcase " STATUS " ?:(?: return " STRING ")?",
    "\\): (?:raise \\w+|print|[\\w.]{0,20}(?:warn|warning|info|error|skip|exit))\\( ?" STRING,
    "(?<!, in <module> )\\bassert [\\w.]{1,30}\\(\\), " STRING,
    "is_available\\(\\), reason ?= ?" STRING,
    /* llama.cpp says this of a few tensors in every healthy start. */
    "with preferred buffer type \\w+, using cpu instead",
};

Document witnessed_text(const Document *document) {
    Draft draft = draft_of(document);
    for (size_t i = 0; i < ARRAY_COUNT(mentions); i++)
        FOR_EACH_MATCH (match, document, mentions[i])
            draft_erase(&draft, match.start, match.end);
    /* Evidence quotes whole lines. */
    draft.document.written = document->written;
    return draft.document;
}
