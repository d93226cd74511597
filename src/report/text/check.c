#include "report/outline.h"
#include "report/text/text.h"

void text_no_fault(Page *page, const Diagnosis *diagnosis) {
    bool ok = diagnosis->verdict == VERDICT_OK;
    page_paragraph(page, 0, ok ? STYLE_GOOD : STYLE_WARN,
                   ok ? "ok:" : "unknown:", no_fault_summary(page_arena(page), diagnosis));
}

void text_pointers(Page *page, const Finding *first) {
    page_break(page);
    page_paragraph(page, 0, STYLE_DIM,
                   str_format(page_arena(page), "More: `whycuda causes %s`%s",
                              cause_id(first->cause), page->verbose ? "" : ", or add --verbose"),
                   NULL);
}

void text_check(Page *page, const Diagnosis *diagnosis) {
    Findings findings = diagnosis->findings;
    bool troubled = findings.count && findings.items[0]->severity != SEVERITY_NOTE;
    if (troubled)
        text_problems(page, findings, NULL);
    else
        text_no_fault(page, diagnosis);

    if (!troubled || page->verbose) {
        page_break(page);
        if (troubled)
            page_paragraph(page, 0, STYLE_STRONG, "Examined:", NULL);
        text_stack(page, diagnosis);
    }
    text_notes(page, findings);
    bool settled = troubled && findings.items[0]->severity == SEVERITY_ERROR &&
                   findings.items[0]->confidence != POSSIBLE;
    (settled && !page->verbose ? text_gap_names : text_gaps)(page, diagnosis->facts.unchecked);
    if (troubled)
        text_pointers(page, findings.items[0]);
}
