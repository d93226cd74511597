#include "report/html/parts.h"
#include "report/names.h"
#include "report/outline.h"

static void add_plan(Buffer *out, const Plan *plan, bool first) {
    Arena *arena = out->arena;
    if (first)
        html_headline(out, "ok", "plan", plan_summary(arena, plan));
    else
        html_add(out, "<section>\n<p><strong>Or:</strong> $</p>\n", plan_summary(arena, plan));
    FOR_EACH (step, plan->drivers) {
        html_fix(out, step_lead(arena, step), &step->fix);
        if (step->instead.summary)
            html_fix(out, fix_lead(arena, &step->instead, false), &step->instead);
    }
    if (plan->drivers.count)
        html_add(out, "<p><strong>Then:</strong></p>\n");
    html_commands(out, plan->commands);
    FOR_EACH (note, plan->notes)
        html_add(out, "<p><strong>Note:</strong> @</p>\n", *note);
    html_add(out, first ? "" : "</section>\n");
}

static void add_conflict(Buffer *out, const Conflict *conflict) {
    html_headline(out, "error", "no plan", conflict->summary);
    FOR_EACH (fix, conflict->fixes)
        html_fix(out, fix_lead(out->arena, fix, fix == conflict->fixes.items), fix);
}

static void add_matrix(Buffer *out, Matrix matrix) {
    Arena *arena = out->arena;
    html_add(out, "<div class=\"wide\" tabindex=\"0\"><table>\n<tr><th>package</th><th>release</th>"
                  "<th>CUDA</th><th>driver</th><th>Python</th><th>from</th><th>platforms</th>"
                  "<th>architectures</th></tr>\n");
    FOR_EACH (row, matrix) {
        const Build *build = &row->build;
        StrList archs = {0};
        FOR_EACH (arch, build->archs)
            VEC_PUSH(arena, archs, arch_name(arena, *arch));
        html_add(out, "<tr><td>$</td><td>$", build->package, build->first.text);
        if (!str_equal(build->first.text, build->last.text))
            html_add(out, " to $", build->last.text);
        html_add(out, "$</td><td>$</td><td>$</td><td>$</td><td>$</td><td>$</td><td>$</td></tr>\n",
                 build->unconfirmed ? "?" : "", build->cuda.text, version_name(arena, row->driver),
                 str_join(arena, build->pythons, " "), str_join(arena, build->channels, " "),
                 str_join(arena, build->platforms, " "), str_join(arena, archs, " "));
    }
    html_add(out, "</table></div>\n<p>$</p>\n", matrix_legend);
}

Html html_plan(Arena *arena, const PlanAnswer *answer) {
    Buffer out = {arena};
    if (answer->matrix.count)
        add_matrix(&out, answer->matrix);
    if (answer->plans.conflict.summary)
        add_conflict(&out, &answer->plans.conflict);
    FOR_EACH (plan, answer->plans.plans)
        add_plan(&out, plan, plan == answer->plans.plans.items);
    html_gaps(&out, answer->diagnosis.facts.unchecked);
    PageRows basis = {0};
    FOR_EACH (site, answer->sites)
        if (!answer->matrix.count)
            VEC_PUSH(arena, basis,
                     (PageRow){site->name ? site->name : "machine", site_summary(arena, site)});
    VEC_PUSH(arena, basis, (PageRow){"tables", tables_summary(arena, answer)});
    html_add(&out, "<h3>Based on</h3>\n");
    html_rows(&out, basis);
    return (Html){"whycuda plan", buffer_text(&out)};
}
