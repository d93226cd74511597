/* From what a report says happened to the causes that could do that (data/suspects.tsv), weighed
 * against what its facts show. docs/explain.md describes the method. */
#include "rules/symptoms/symptoms.h"

#include "rules/rules.h"
#include "rules/symptoms/hypothesis.h"
#include "rules/symptoms/signs.h"

#include <stdlib.h>

enum {
    CERTAIN_WEIGHT = 100, /* the message names its cause */
    LIKELY_WEIGHT = 65,
    ERROR_WEIGHT = 30,  /* below this, even the best explanation is only a warning */
    LISTED_WEIGHT = 20, /* below this, a cause is named only if the facts show it */
    SECOND_SYMPTOM = 3,
    SHOWN_BY_FACTS = 90, /* added in full where no doubt about the build remains */
    UNEXPLAINED = 1,
    MOST_RIVALS = 3,
};

typedef struct {
    Judge judge;
    StrList signs;
    Suspicion suspicions[CAUSE_COUNT];
} Weighing;

static void suspect(Weighing *weighing, const Row *row, const Symptom *symptom) {
    Judge *judge = &weighing->judge;
    Cause cause = cause_by_id(row_text(row, "cause"));
    int weight = row_version(row, "weight").part[0];
    if (!weight) {
        const char *summary = hypothesis_fill(judge->arena, row_text(row, "summary"), symptom);
        Finding *note =
            finding_add(judge, cause, SEVERITY_NOTE, CERTAIN, symptom->id, "%s", summary);
        if (symptom->quote)
            VEC_PUSH(judge->arena, note->evidence,
                     (Evidence){"message", symptom->quote, symptom->source, .quoted = true});
        return;
    }
    Suspicion *suspicion = &weighing->suspicions[cause];
    if (suspicion->symptom && suspicion->symptom != symptom && weight >= LISTED_WEIGHT &&
        suspicion->weight >= LISTED_WEIGHT)
        suspicion->backed = true;
    if (weight > suspicion->weight)
        *suspicion = (Suspicion){cause, weight, symptom, row, suspicion->backed};
}

/* A row whose cause is `+other` lends the symptom the suspects of another, or of a group. */
static void gather_suspects(Weighing *weighing, const Symptom *symptom) {
    Arena *arena = weighing->judge.arena;
    Table table = knowledge_table(weighing->judge.knowledge, "suspects.tsv");
    StrList names = {0};
    VEC_PUSH(arena, names, symptom->id);
    for (size_t i = 0; i < names.count; i++) {
        FOR_EACH (row, table) {
            if (!str_equal(row->cells.items[0], names.items[i]) ||
                !signs_hold(arena, weighing->signs, row_text(row, "when")))
                continue;
            const char *cause = row_text(row, "cause");
            if (*cause == '+')
                strlist_add_unique(arena, &names, cause + 1);
            else
                suspect(weighing, row, symptom);
        }
    }
}

bool finding_explains_symptom(const Finding *finding) {
    return finding->score > UNEXPLAINED;
}

static int score_of(const Suspicion *suspicion) {
    return suspicion->weight + (suspicion->backed ? SECOND_SYMPTOM : 0);
}

static void cite(Judge *judge, Finding *finding, const Symptom *symptom) {
    if (symptom->quote)
        VEC_INSERT(judge->arena, finding->evidence, 0,
                   (Evidence){"seen", symptom->quote, symptom->source, .quoted = true});
}

/* Whether a finding of the facts is worth showing although it explains nothing that was seen. */
static bool stands_alone(const Finding *finding, bool failed) {
    bool blocks = cause_descriptor(finding->cause)->blocks;
    return finding->severity == SEVERITY_ERROR && !finding->doubt &&
           (failed || (blocks && finding->confidence == CERTAIN));
}

/* Whether what was seen could come of running CUDA, rather than of compiling or of the program. */
static bool failed_to_run(const Weighing *weighing) {
    for (Cause cause = 0; cause < CAUSE_COUNT; cause++)
        if (cause_descriptor(cause)->stage <= STAGE_LIBRARIES &&
            weighing->suspicions[cause].weight >= ERROR_WEIGHT)
            return true;
    return false;
}

static void weigh_shown(Weighing *weighing, Findings shown, bool failed) {
    Judge *judge = &weighing->judge;
    FOR_EACH (each, shown) {
        Finding *finding = *each;
        Suspicion *suspicion = &weighing->suspicions[finding->cause];
        if (finding->severity == SEVERITY_NOTE) {
            /* What the symptoms point to is not to be called harmless. */
            if (suspicion->weight < LISTED_WEIGHT)
                VEC_PUSH(judge->arena, judge->findings, finding);
            continue;
        }
        if (suspicion->weight) {
            finding->score =
                score_of(suspicion) + SHOWN_BY_FACTS * (100 - finding->doubt * 2 / 3) / 100;
            suspicion->shown = true;
            cite(judge, finding, suspicion->symptom);
            hypothesis_complete(judge, weighing->signs, suspicion, finding);
        } else if (finding->cured && failed_to_run(weighing)) {
            finding->score = CERTAIN_WEIGHT - 1; /* above every guess */
        } else if (stands_alone(finding, failed)) {
            finding->score = UNEXPLAINED;
        } else {
            continue;
        }
        VEC_PUSH(judge->arena, judge->findings, finding);
    }
}

static void add_inferred(Weighing *weighing) {
    Judge *judge = &weighing->judge;
    for (Suspicion *suspicion = weighing->suspicions;
         suspicion < weighing->suspicions + CAUSE_COUNT; suspicion++) {
        if (suspicion->shown || suspicion->weight < LISTED_WEIGHT ||
            (suspicion->weight < CERTAIN_WEIGHT &&
             hypothesis_is_refuted(judge, weighing->signs, suspicion->cause)))
            continue;
        Finding *finding = hypothesis_report(judge, weighing->signs, suspicion);
        finding->score = score_of(suspicion);
        finding->confidence = suspicion->weight >= CERTAIN_WEIGHT  ? CERTAIN
                              : suspicion->weight >= LIKELY_WEIGHT ? LIKELY
                                                                   : POSSIBLE;
        cite(judge, finding, suspicion->symptom);
    }
}

static int by_score(const void *a, const void *b) {
    const Finding *left = *(Finding *const *)a, *right = *(Finding *const *)b;
    return left->score != right->score ? right->score - left->score
                                       : (int)left->cause - (int)right->cause;
}

/* The best explanation is the error. The next few are its rivals, unless it is certain or far
 * ahead. */
static Findings settle(Arena *arena, Findings findings) {
    enum { FAR_AHEAD = 60, CLOSE = 10 };
    Findings scored = {0}, kept = {0};
    FOR_EACH (finding, findings) {
        if ((*finding)->score)
            VEC_PUSH(arena, scored, *finding);
        else
            VEC_PUSH(arena, kept, *finding);
    }
    if (!scored.count)
        return kept;
    qsort(scored.items, scored.count, sizeof(Finding *), by_score);
    Finding *best = scored.items[0];
    size_t rivals = 0;
    best->severity = best->score >= ERROR_WEIGHT ? SEVERITY_ERROR : SEVERITY_WARNING;
    VEC_PUSH(arena, kept, best);
    for (size_t i = 1; i < scored.count; i++) {
        Finding *other = scored.items[i];
        bool established = other->confidence == CERTAIN || (!other->inferred && !other->doubt);
        if (!established && (best->score - other->score >= FAR_AHEAD || ++rivals > MOST_RIVALS))
            continue;
        if (best->confidence == CERTAIN && other->cause != best->cause &&
            (best->score - other->score < CLOSE || other->confidence == CERTAIN) &&
            finding_explains_symptom(other))
            best->confidence = LIKELY;
        other->severity = SEVERITY_WARNING;
        other->confidence = established ? other->confidence : POSSIBLE;
        VEC_PUSH(arena, kept, other);
    }
    return kept;
}

Findings rules_weigh_symptoms(Arena *arena, Knowledge *knowledge, const Facts *facts,
                              Findings findings) {
    Weighing weighing = {{arena, knowledge, facts, findings}};
    weighing.signs = signs_gather(&weighing.judge);
    weighing.judge.findings = (Findings){0};
    FOR_EACH (symptom, facts->reported.symptoms)
        gather_suspects(&weighing, symptom);
    static const Symptom always = {"always"};
    gather_suspects(&weighing, &always);
    bool failed = false;
    for (size_t cause = 0; cause < CAUSE_COUNT; cause++)
        failed |= weighing.suspicions[cause].weight >= ERROR_WEIGHT;
    weigh_shown(&weighing, findings, failed);
    add_inferred(&weighing);
    return settle(arena, weighing.judge.findings);
}
