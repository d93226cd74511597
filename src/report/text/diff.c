#include "report/comparison.h"
#include "report/text/text.h"

enum { MOST_DECISIVE = 5, MOST_HARMLESS = 10 };

const char *change_value(const Change *change, const char *text) {
    return text ? text : change->unknown ? "(unknown)" : "(none)";
}

const char *count_of(Arena *arena, size_t count, const char *noun) {
    return str_format(arena, "%zu %s%s", count, noun, count == 1 ? "" : "s");
}

static void add_rest(Page *page, size_t count, size_t shown) {
    if (shown < count)
        page_paragraph(page, 2, STYLE_DIM,
                       str_format(page_arena(page), "%zu more: see --verbose", count - shown),
                       NULL);
}

static void add_decisive(Page *page, const Diff *diff, size_t count) {
    Arena *arena = page_arena(page);
    size_t shown = page->verbose || count <= MOST_DECISIVE ? count : MOST_DECISIVE;
    page_paragraph(
        page, 0, STYLE_STRONG,
        count == 1 ? "The difference that matters:" : "The differences that matter:", NULL);
    for (size_t i = 0; i < shown; i++) {
        const Change *change = &diff->comparison.changes.items[i];
        PageRows rows = {0};
        page_break(page);
        page_paragraph(page, 2, STYLE_STRONG, change->what,
                       str_format(arena, "decides %s", str_enumerate(arena, change->causes)));
        page_row(page, &rows, "A", change_value(change, change->a), change->a_place);
        page_row(page, &rows, "B", change_value(change, change->b), change->b_place);
        page_table(page, 4, rows);
    }
    add_rest(page, count, shown);
}

static void add_harmless(Page *page, const Diff *diff, size_t first) {
    Changes changes = diff->comparison.changes;
    size_t count = changes.count - first;
    size_t shown = page->verbose || count <= MOST_HARMLESS ? count : MOST_HARMLESS;
    PageRows rows = {0};
    for (const Change *change = changes.items + first; rows.count < shown; change++)
        page_row(page, &rows, change->what,
                 str_format(page_arena(page), "%s  ->  %s", change_value(change, change->a),
                            change_value(change, change->b)),
                 NULL);
    page_break(page);
    page_paragraph(page, 0, STYLE_STRONG, "Differences that change no finding (A -> B):", NULL);
    page_table(page, 2, rows);
    add_rest(page, count, shown);
}

static void add_findings(Page *page, const char *lead, Findings findings) {
    if (findings.count)
        page_break(page);
    FOR_EACH (finding, findings)
        page_paragraph(page, 0, STYLE_STRONG, lead,
                       str_format(page_arena(page), "%s[%s]: %s",
                                  severity_name((*finding)->severity), cause_id((*finding)->cause),
                                  (*finding)->summary));
}

void text_diff(Page *page, const Diff *diff) {
    const Comparison *comparison = &diff->comparison;
    PageRows rows = {0};
    page_row(page, &rows, "A", diff->names[0], verdict_name(diff->sides[0].verdict));
    page_row(page, &rows, "B", diff->names[1], verdict_name(diff->sides[1].verdict));
    page_table(page, 0, rows);
    page_break(page);

    size_t decisive = 0;
    FOR_EACH (change, comparison->changes)
        decisive += change->causes.count > 0;
    if (decisive)
        add_decisive(page, diff, decisive);
    else if (!comparison->findings.count && !comparison->resolved.count)
        page_paragraph(page, 0, STYLE_GOOD,
                       comparison->changes.count ? "No difference changes a finding."
                                                 : "No difference was found.",
                       NULL);
    if (comparison->findings.count) {
        page_break(page);
        page_paragraph(page, 0, STYLE_STRONG, "Only in B:", NULL);
        text_problems(page, comparison->findings, NULL);
        text_notes(page, comparison->findings);
    }
    add_findings(page, "Only in A:", comparison->resolved);
    add_findings(page, "In both:", comparison->shared);
    if (decisive < comparison->changes.count)
        add_harmless(page, diff, decisive);
    text_gaps(page, comparison->unchecked);
}
