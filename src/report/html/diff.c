#include "report/comparison.h"
#include "report/html/parts.h"

void html_changes(Buffer *out, Changes changes, const char *a, const char *b) {
    if (!changes.count)
        return;
    html_add(out, "<table>\n<tr><th>Differs in</th><th>$</th><th>$</th></tr>\n", a, b);
    FOR_EACH (change, changes) {
        html_add(out, "<tr><td>$</td><td>$ <small>$</small></td><td>$ <small>$</small>",
                 change->what, change_value(change, change->a), change->a_place,
                 change_value(change, change->b), change->b_place);
        if (change->causes.count)
            html_add(out, "<br><b>decides $</b>", str_enumerate(out->arena, change->causes));
        html_add(out, "</td></tr>\n");
    }
    html_add(out, "</table>\n");
}

static const char *answer_of(Arena *arena, const Comparison *comparison) {
    StrList decisive = {0};
    FOR_EACH (change, comparison->changes)
        if (change->causes.count)
            VEC_PUSH(arena, decisive, change->what);
    if (decisive.count)
        return str_format(arena, "What matters: %s", str_enumerate(arena, decisive));
    if (comparison->findings.count || comparison->resolved.count)
        return "The findings differ";
    return comparison->changes.count ? "No difference changes a finding"
                                     : "No difference was found";
}

Html html_diff(Arena *arena, const Diff *diff) {
    const Comparison *comparison = &diff->comparison;
    const char *answer = answer_of(arena, comparison);
    Buffer out = {arena};
    html_headline(&out, verdict_name(comparison->verdict), "diff", answer);
    PageRows sides = {0};
    for (int i = 0; i < 2; i++)
        VEC_PUSH(arena, sides,
                 (PageRow){i ? "B" : "A", diff->names[i], verdict_name(diff->sides[i].verdict)});
    html_rows(&out, sides);
    html_changes(&out, comparison->changes, "A", "B");
    html_findings(&out, "Only in B", comparison->findings, true);
    html_findings(&out, "Only in A", comparison->resolved, false);
    html_findings(&out, "In both", comparison->shared, false);
    html_gaps(&out, comparison->unchecked);
    return (Html){str_format(arena, "whycuda diff: %s", answer), buffer_text(&out)};
}
