/* Error messages and circumstances, as symptoms. Nothing is concluded from them here. */
#include "text/prose/context.h"

#include <string.h>

static void add(Reading *reading, const char *id, const Match *match) {
    Reported *reported = &reading->facts->reported;
    if (reported_symptom(reported, id))
        return;
    VEC_PUSH(reading->arena, reported->symptoms,
             (Symptom){id,
                       document_quote(reading->document, match->start, match->end),
                       match->source,
                       {match->written[1], match->written[2]}});
}

static void add_literal(Reading *reading, const char *id, const char *literal) {
    const Document *document = reading->document;
    size_t length = literal ? strlen(literal) : 0;
    for (size_t from = document->start; length;) {
        const char *found = memmem(document->text + from, document->end - from, literal, length);
        if (!found)
            return;
        size_t start = (size_t)(found - document->text);
        from = start + length;
        if (!is_condition(document, start)) {
            add(reading, id, &(Match){start, from, document_source(document, start)});
            return;
        }
    }
}

/* Adds the first match of `pattern` that `passed_over` lets through. */
static void add_first(Reading *reading, const char *id, const char *pattern,
                      bool (*passed_over)(const Document *, size_t)) {
    FOR_EACH_MATCH (match, reading->document, pattern)
        if (!passed_over(reading->document, match.start)) {
            add(reading, id, &match);
            return;
        }
}

/* A row whose symptom is `%name%` defines a piece that later patterns use by that name. */
static void read_messages(Reading *reading) {
    Table table = knowledge_table(reading->knowledge, "messages.tsv"), pieces = {0};
    FOR_EACH (row, table) {
        const char *id = row_text(row, "symptom"), *pattern = row_text(row, "pattern");
        if (*id == '%') {
            VEC_PUSH(reading->arena, pieces, *row);
            continue;
        }
        if (reported_symptom(&reading->facts->reported, id))
            continue;
        for (size_t i = pieces.count; i-- > 0 && strchr(pattern, '%');)
            if (str_contains(pattern, pieces.items[i].cells.items[0]))
                pattern = str_replace(reading->arena, pattern, pieces.items[i].cells.items[0],
                                      row_text(&pieces.items[i], "pattern"));
        bool told = str_equal(row_text(row, "source"), "telling");
        add_first(reading, id, pattern, told ? is_supposed : is_condition);
    }
}

/* How programs print a bare status, by library. The number is the first group. */
static const char *const numbered[][2] = {
    {"cuda", "cuda ?(?:runtime |driver |api )?(?:error|err|failure|status):?(?: error)?(?: "
             "code)?:? ?[(\\[#=]? "
             "?(\\d{1,3})\\b(?!\\.\\d|x)"},
    {"cuda", "cuda[a-z]{3,24}(?:\\(\\w{0,12}\\))? (?:err|error|failed|returned)(?: with)?(?: "
             "error)?(?: code)?:? (\\d{1,3})\\b(?!\\.\\d)"},
    {"cuda", "cuinit(?:\\(0\\))?:? (?:err|error|failed|returned)(?: with)?(?: error)?(?: code)?:? "
             "?\\(?(\\d{1,3})\\b"},
    {"cuda", "failed call to cuinit: [a-z ]{0,20}\\((\\d{1,3})\\)"},
    {"cuda", "(?:cudart|cuda driver library) init failure: (\\d{1,3})\\b"},
    {"cuda", "(?:cudaapi|cudasupport|linker)error: \\[(\\d{1,3})\\]"},
    {"cuda", "cuda driver library failed to \\w+ (?:\\w+ ){1,3}(\\d{1,3})(?!\\d)"},
    {"cuda",
     "(?:return (?:value|code)|error(?: code)?|status) (\\d{1,3}) (?:from|in|on) .?cuda[a-z]{4}"},
    {"cuda", "already set an error\\? error (\\d{1,3}):"},
    {"cuda", "\\bcode ?= ?(\\d{1,3}) ?\\(cuda"},
    {"cuda", "thcudacheck fail .{0,200}? error=(\\d{1,3}) "},
    {"cublas", "cublas(?:lt)? ?(?:error|failure|status|api failed with status)(?: code)?:? ?[(=]? "
               "?(\\d{1,2})\\b(?!\\.\\d)"},
    {"cudnn", "cudnn ?(?:error|failure|status)(?: code)?:? ?[(=]? ?(\\d{1,4})\\b(?!\\.\\d)"},
    {"cufft", "cufft ?(?:error|failure)(?: code)?:? ?[(=]? ?(\\d{1,2})\\b(?!\\.\\d)"},
    {"cusolver", "cusolver ?(?:error|failure)(?: code)?:? ?[(=]? ?(\\d{1,2})\\b(?!\\.\\d)"},
    {"cusparse", "cusparse ?(?:error|failure)(?: code)?:? ?[(=]? ?(\\d{1,2})\\b(?!\\.\\d)"},
    {"curand", "curand ?(?:error|failure)(?: code)?:? ?[(=]? ?(\\d{3})\\b(?!\\.\\d)"},
    {"nvrtc", "nvrtc ?(?:error|failure)(?: code)?:? ?[(=]? ?(\\d{1,2})\\b(?!\\.\\d)"},
    {"nvml", "nvml(?:init(?:_v2)?| vram init)? (?:err|error|failure)(?: code)?:? "
             "?\\(?(\\d{1,3})\\b(?!\\.\\d)"},
    {"nccl", "nccl error:? (\\d)\\b(?!\\.\\d)"},
};

/* Wordings such as "unknown error" count only after a word that says whose they are. */
static const char *const speakers[][2] = {
    {"cuda",
     "(?:cuda(?!_visible|_launch|_home)|cuinit|cudnn_?error)[^.]{0,70}?[:(\\[='\"-] ?['\"]?"},
    {"nvml", "(?:nvml|device handle for gpu)[^,]{0,70}?[:(=] ?"},
};

static void read_numbers(Reading *reading, Table codes) {
    enum { MOST_MATCHES = 50 };
    for (size_t i = 0; i < ARRAY_COUNT(numbered); i++) {
        int seen = 0;
        FOR_EACH_MATCH (match, reading->document, numbered[i][1]) {
            const char *number = match.group[1];
            match.written[1] = NULL;
            FOR_EACH (row, codes) {
                bool listed =
                    strlist_contains(str_words(reading->arena,
                                               str_equal(row_text(row, "library"), numbered[i][0])
                                                   ? row_text(row, "numbers")
                                                   : NULL,
                                               " "),
                                     number);
                if (listed && !is_condition(reading->document, match.start))
                    add(reading, row_text(row, "symptom"), &match);
            }
            if (++seen == MOST_MATCHES)
                break;
        }
    }
}

static void read_wording(Reading *reading, const Row *row) {
    const char *wording = row_text(row, "wording"), *id = row_text(row, "symptom");
    if (!str_starts(wording, "~")) {
        add_literal(reading, id, wording);
        return;
    }
    for (size_t i = 0; i < ARRAY_COUNT(speakers); i++)
        if (str_equal(row_text(row, "library"), speakers[i][0]))
            add_first(reading, id, str_format(reading->arena, "%s%s", speakers[i][1], wording + 1),
                      is_condition);
}

static void read_error_codes(Reading *reading) {
    Table codes = knowledge_table(reading->knowledge, "error_codes.tsv");
    FOR_EACH (row, codes) {
        StrList names = str_words(reading->arena, row_text(row, "names"), " ");
        FOR_EACH (name, names)
            add_first(reading, row_text(row, "symptom"),
                      str_format(reading->arena, "%s(?![a-z_])", str_lower(reading->arena, *name)),
                      is_condition);
        read_wording(reading, row);
    }
    read_numbers(reading, codes);
}

/* The message of a known defect is a symptom under its own text. */
static void read_known_defects(Reading *reading) {
    Table table = knowledge_table(reading->knowledge, "known_bad.tsv");
    FOR_EACH (row, table)
        add_literal(reading, row_text(row, "symptom"), row_text(row, "symptom"));
}

void read_symptoms(Reading *reading) {
    Document witnessed = witnessed_text(reading->document);
    Reading seen = *reading;
    seen.document = &witnessed;
    read_messages(&seen);
    read_error_codes(&seen);
    read_known_defects(&seen);
    const Symptom *build = reported_symptom(&reading->facts->reported, "build-failed");
    if (build)
        state_flag(&reading->facts->toolchain.compiling, true, build->source);
}
