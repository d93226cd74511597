#include "report/html/layers.h"
#include "report/html/parts.h"
#include "report/outline.h"

enum { MOST_CONTENTS = 2 };

/* The gravest first. */
typedef enum {
    MARK_BROKEN,
    MARK_CUT_OFF,
    MARK_WEAK,
    MARK_SUSPECT,
    MARK_UNKNOWN,
    MARK_SEEN,
    MARK_OK
} Mark;

/* A sign and words say what the colour says. */
static const struct {
    const char *tone, *sign, *words, *link;
} marks[] = {
    [MARK_BROKEN] = {"error", "✕", "at fault", "broken"},
    [MARK_CUT_OFF] = {"error", "✕", "link broken", "broken"},
    [MARK_WEAK] = {"warning", "!", "warning", "weak"},
    [MARK_SUSPECT] = {"suspect", "?", "suspect", "suspect"},
    [MARK_UNKNOWN] = {"unknown", "–", "unknown"},
    [MARK_SEEN] = {"seen", "○", "no fault seen"},
    [MARK_OK] = {"ok", "✓", "ok"},
};

static Mark mark_of_finding(const Finding *finding, Link link) {
    if (finding->confidence == POSSIBLE)
        return MARK_SUSPECT;
    if (finding->severity != SEVERITY_ERROR)
        return MARK_WEAK;
    /* Where two layers do not fit together, neither is to blame. */
    return link.lower == link.upper ? MARK_BROKEN : MARK_CUT_OFF;
}

/* Only a verdict of "ok" vouches for a layer: one fault can hide another. A report shows
 * at most that CUDA starts. */
static Mark mark_of_layer(const Diagnosis *diagnosis, Findings problems, Layer layer, bool known) {
    bool vouched =
        diagnosis->verdict == VERDICT_OK && (!diagnosis->from_text || layer <= LAYER_DRIVER);
    Mark mark = !known ? MARK_UNKNOWN : vouched ? MARK_OK : MARK_SEEN;
    FOR_EACH (problem, problems) {
        Link link = link_of(*problem);
        Mark its = mark_of_finding(*problem, link);
        if ((link.lower == layer || link.upper == layer) && its < mark)
            mark = its;
    }
    return mark;
}

static void add_layer(Buffer *out, const Diagnosis *diagnosis, Findings problems, Layer layer) {
    Arena *arena = out->arena;
    StrList contents = layer_contents(arena, diagnosis, layer);
    Mark mark = mark_of_layer(diagnosis, problems, layer, contents.count > 0);
    /* That a layer is absent is known, and is no fault of it only because nothing needs it. */
    if (mark == MARK_OK && layer_is_absent(&diagnosis->facts, layer))
        mark = MARK_SEEN;
    html_add(out, "<div class=\"layer $\"><strong>$</strong> <span>", marks[mark].tone,
             layer_name(layer));
    for (size_t i = 0; i < contents.count && i < MOST_CONTENTS; i++)
        html_add(out, i ? "<small>$</small> " : "$ ", contents.items[i]);
    if (contents.count > MOST_CONTENTS)
        html_add(out, "<small>$</small>",
                 str_format(arena, "and %zu more", contents.count - MOST_CONTENTS));
    if (!contents.count && mark != MARK_UNKNOWN)
        html_add(out, "<small>details unknown</small>");
    html_add(out, "</span> <b><i aria-hidden=\"true\">$</i> $</b></div>\n", marks[mark].sign,
             marks[mark].words);
}

static void add_link(Buffer *out, const Finding *finding) {
    Link link = link_of(finding);
    Mark mark = mark_of_finding(finding, link);
    html_add(out, "<div class=\"link $ $\"><b><i aria-hidden=\"true\">$</i> <span>$",
             marks[mark].tone,
             str_format(out->arena, "from-%d to-%d%s", (int)link.lower, (int)link.upper,
                        link.lower == link.upper ? " alone" : ""),
             marks[mark].sign, marks[mark].link);
    if (link.lower == link.upper)
        html_add(out, ": $", layer_name(link.lower));
    else
        html_add(out, " link: $ and $", layer_name(link.lower), layer_name(link.upper));
    html_add(out, "</span></b></div>\n");
}

void html_picture(Buffer *out, const Diagnosis *diagnosis) {
    Findings problems = outline_of(out->arena, diagnosis->findings).problems;
    html_add(out, "<div class=\"picture\" role=\"group\" aria-label=\"The stack\"><div>\n");
    for (Layer layer = 0; layer < LAYER_COUNT; layer++)
        add_layer(out, diagnosis, problems, layer);
    if (problems.count)
        add_link(out, problems.items[0]);
    html_add(out, "</div></div>\n");
}
