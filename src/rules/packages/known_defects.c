/* Releases with a known defect (data/known_bad.tsv). */
#include "rules/packages/stack.h"
#include "rules/rules.h"

#include <string.h>

/* "A", "A-B", or "A-" for A and later. NULL restricts nothing. */
static bool within(const char *range, Version version) {
    if (!range)
        return true;
    Version low = version_parse(range),
            high = str_contains(range, "-") ? version_parse(str_after(range, "-")) : low;
    return version.count >= 2 && !version_below(version, low) && !version_below(high, version);
}

static const Gpu *affected_gpu(Judge *judge, const char *range) {
    GpuList gpus = visible_gpus(judge->arena, &judge->facts->host);
    FOR_EACH (gpu, gpus)
        if (within(range, version_parse(capability_text(judge->arena, (*gpu)->capability))))
            return *gpu;
    return NULL;
}

/* A row without a message is for a stall, which prints nothing. */
static bool was_seen(const Judge *judge, const Row *row) {
    const char *message = row_text(row, "symptom");
    return str_equal(row_text(row, "needs"), "always") ||
           reported_symptom(&judge->facts->reported, message ? message : "stall");
}

/* The defect's message was seen, and the report names no GPU that could rule it out. */
static bool is_open_on_gpu(const Judge *judge, const Row *row) {
    const char *message = row_text(row, "symptom");
    return message && !judge->facts->host.gpus.count &&
           reported_symptom(&judge->facts->reported, message);
}

static bool matches(Judge *judge, const Row *row, const Component *component) {
    const char *channel = row_text(row, "channel"), *platform = row_text(row, "platform"),
               *gpus = row_text(row, "gpus");
    bool windows = judge->facts->host.platform.os == OS_WINDOWS;
    return was_seen(judge, row) && within(row_text(row, "version"), component->version.value) &&
           within(row_text(row, "cuda"), component->cuda.value) &&
           (!channel || str_equal(channel, "conda") == component->from_conda) &&
           (!platform || str_equal(platform, "windows") == windows) &&
           (!gpus || affected_gpu(judge, gpus) || is_open_on_gpu(judge, row));
}

/* "The wheel lacks it." as "the wheel lacks it". */
static const char *as_clause(Arena *arena, const char *sentence) {
    if (!sentence || !*sentence)
        return "see its release notes";
    int length = (int)strlen(sentence) - str_ends(sentence, ".");
    return str_format(arena, "%c%.*s", to_lower(*sentence), length - 1, sentence + 1);
}

void judge_known_defects(Judge *judge, const Component *component) {
    Arena *arena = judge->arena;
    Table table = knowledge_table(judge->knowledge, "known_bad.tsv");
    FOR_EACH (row, table) {
        if (!str_equal(row_text(row, "package"), component->name) ||
            !matches(judge, row, component))
            continue;
        Finding *finding = finding_add(
            judge, row_text(row, "symptom") ? CAUSE_KNOWN_BAD_RELEASE : CAUSE_PTX_JIT_STALL,
            SEVERITY_ERROR, LIKELY, component->name, "%s has a known defect: %s",
            component_title(arena, component), as_clause(arena, row_text(row, "defect")));
        finding_evidence(judge, finding, component->name, component->version.source, "%s",
                         component->release);
        const char *fixed = row_text(row, "fixed_in");
        remedy_other_build(judge, finding, component,
                           fixed
                               ? str_format(arena, "Install %s %s or later", component->name, fixed)
                               : "Install another build");
        finding->remedies.items[0].other_release = fixed != NULL;
        return;
    }
}
