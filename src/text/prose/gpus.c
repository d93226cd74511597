#include "text/prose/prose.h"

#include "base/map.h"

#include <string.h>

typedef struct {
    const char *name, *source;
    Standing standing;
} Mention;

typedef VEC(Mention) Mentions;

#define TIMES "(?:x|\\*|×)"
#define VARIANT "(?:[ _-]?(?:ti|super|ada|sff|blackwell|pro(?= |$))(?![a-z]))*"

/* Group 1 is a name with its series, 2 a letter and a number, 3 a number alone. */
static const char model_pattern[] =
    "(?:" WORD "|(?<=\\dx)|(?<=nvidia)|(?<=geforce))(?:"
    "((?:(?:quadro[ _-]?)?rtx|gtx|gts|gt|mx|geforce|quadro|tesla|nvs|cmp|grid)(?:\\(tm\\)|™)?"
    "[ _-]{0,2}(?:pro[ _-]?)?(?:[a-z]{1,2}-?\\d{1,4}|\\d{2,4})(?:mx|xm|hx|[acmsdx])?" VARIANT
    "|(?:[gr]tx[ _-]?|pascal )?titan[ _-]?(?:xp|x \\(?(?:pascal|maxwell)|x|v|z|rtx|black)|[gr]tx[ "
    "_-]?titan"
    "|jetson[ _-](?:agx[ _-])?(?:orin|xavier|thor|nano|t[xk][12])(?:[ _-](?:nano|nx|orin))?"
    "|agx[ _-](?:orin|xavier|thor)|(?:orin|xavier)[ _-](?:nano|nx)|dgx spark)"
    "|((?:g[bh]|[abhklmptv])\\d{1,4}(?:xm|[cmsgx])?(?: ada)?)"
    "|((?:[1-5]0[5-9]0|16[356]0|[6-9][1-8]0(?= ?ti|mx?))(?:mx|[msd])?" VARIANT "))"
    "(?=" END "|x\\d" END ")";

#define GPU_LABEL                                                                                              \
    "(?:\\b(?:gpus?|cards?|graphics|videocard|grafikkarte|hardware|accelerator)"                               \
    "(?: "                                                                                                     \
    "(?:models?|type|name|and|memory|configuration|info|\\d))*|显卡(?:型号)?|顯卡|видеокарта|" \
    "グラボ)"

static bool is_counted(const Document *document, const Match *match) {
    return text_before(document, match->start,
                       "(?:(?<![\\d.a-z])(?:[2-9]|1[06]) ?(?:" TIMES "|张|块|卡|个) ?|"
                       "\\b(?:two|three|four|six|eight|dual|several|multiple|both|"
                       "(?:have|has|with|on|using|all|:) [2-8])(?: of)?(?: my| the)? "
                       "|(?:两|双|四|八|多)(?:张|块|卡)? ?)"
                       "(?:nvidia )?(?:geforce )?$") ||
           text_after(document, match->end,
                      "\\G(?:[ -]\\d+ ?gb?)? ?" TIMES " ?[2-8](?![\\da-z]|\\.\\d)", NULL);
}

/* Whether something other than the name itself shows that a GPU is meant. */
static bool is_called_gpu(const Document *document, const Match *match) {
    return text_before(document, match->start,
                       "(?:nv[id]{2,4}a|telsa|pascal|turing|ampere|英伟达|" GPU_LABEL
                       "|colab|(?<![\\d.])\\d ?" TIMES "|张|块|卡)"
                       "(?:" MARKS "|-|is|an?|are|是|为|用的)*$") ||
           text_after(document, match->end,
                      "\\G[ -]?(?:(?:gpu|card|graphics|laptop|mobile|max-q|founders|pcie|sxm)|"
                      "(?:\\(|, ?)?\\d{1,3} ?gb?" END "|显卡|卡)",
                      NULL);
}

static bool is_run_on(const Document *document, const Match *match) {
    return text_before(
               document, match->start,
               "(?:\\b(?:(?:on|with|using|use|have|has|got|is|and|for|bought|to|running|own) "
               "(?:an?|one|my|our)|"
               "my|our|dual|on|with|using|single)(?: new| old| single)? "
               "|(?:用(?:的)?(?:是)?|在|我的) ?|"
               "\\b(?:ubuntu|win|windows|cuda|driver) ?[\\d.]+ ?(?:[,+/]|，|with|and) ?)$") ||
           text_after(document, match->end,
                      "\\G ?(?:[,+/]|，|with|and|on) ?(?:ubuntu|win|cuda|driver|wsl|(?:py)?torch)",
                      NULL);
}

static bool is_quantity(const Document *document, const Match *match) {
    return text_before(document, match->start,
                       "(?:\\d[.,:]|[#$=~]|\\b[0-9a-f]{4,}-|\\d\\d ?" TIMES
                       " ?|\\b(?:line|port|pid|listening on) )$") ||
           text_after(document, match->end,
                      "\\G(?:[.,:]\\d{3}|\\.(?:\\d+|py|txt|log|sh|json|ya?ml|cu|cpp|pth?|png|jpg)"
                      "\\b|-[0-9a-f]{4}-|%| ?" TIMES " ?\\d{3}|"
                      "[ -]?(?:[kmg]i?b|[mg]hz|ms|w|bytes?|sec(?:ond)?s?|steps?|iter[a-z]*|epochs?|"
                      "samples?|images?|tokens?|lines?|rows?|files?|frames?|pixels?|px|classes|"
                      "port|video|resolution|dim[a-z]*|batch[a-z]*|norm|loss|cache|regul[a-z]*)\\b|"
                      " ?(?:端口|行|步|张图))",
                      NULL);
}

/* Names that mean nothing else in a report about CUDA. */
static bool is_unmistakable(const Document *document, const Match *match) {
    return text_after(document, match->start,
                      "\\G(?:[avhp]100|[ah]800|g?h200|g?b[23]00|k80|k[24]0[cmx]|a10g|l40|"
                      "a[2-6][05]00|\\d+[ _-]?(?:ti|super)|9[2-4]0mx)",
                      NULL);
}

static bool means_gpu(const Document *document, const Match *match) {
    if (within_path(document, match->start))
        return false;
    /* A simulator's configuration is named after the GPU that it imitates. */
    if (match->group[1])
        return !text_after(document, match->end, "\\G config\\b", NULL);
    if (is_quantity(document, match))
        return false;
    if (is_unmistakable(document, match))
        return true;
    if (str_equal(match->group[0], "l2") || str_equal(match->group[0], "a2"))
        return text_before(document, match->start, "nvidia $");
    /* The GeForce numbers from 1050 to 5090 are seldom anything else after "the" or a count. */
    if (text_after(document, match->start, "\\G(?:[1-5]0[5-9]0|9[678]0)\\b", NULL) &&
        text_before(document, match->start, "\\b(?:the|two|three|four) $"))
        return true;
    return is_called_gpu(document, match) || is_run_on(document, match) ||
           is_counted(document, match);
}

static bool look_up(Reading *reading, const char *written, GpuModel *model) {
    static const char *const respellings[][2] = {{"(tm)", ""},        {"titan", "titan "},
                                                 {"rtxa", "rtx a"},   {"rtxpro", "rtx pro"},
                                                 {"tesla", "tesla "}, {"quadro", "quadro "}};
    Arena *arena = reading->arena;
    for (size_t i = 0; i < ARRAY_COUNT(respellings); i++)
        written = str_replace(arena, written, respellings[i][0], respellings[i][1]);
    if (str_starts(written, "pascal "))
        written = str_format(arena, "%s pascal", str_after(written, "pascal "));
    if (gpu_model_by_name(reading->knowledge, written, model))
        return true;
    /* The small GeForce cards are often named without their "GT". */
    return str_starts(written, "geforce") &&
           gpu_model_by_name(reading->knowledge, str_replace(arena, written, "geforce", "gt "),
                             model);
}

/* The table's name; else the written one, where its series shows it to be a GPU; else NULL. */
static const char *usual_name(Reading *reading, Map *looked_up, const Match *match) {
    const char *written = match->group[0];
    const char *name = map_get(looked_up, written);
    if (!name) {
        GpuModel model;
        bool series = str_starts(written, "rtx") || str_starts(written, "gtx") ||
                      str_starts(written, "geforce") || str_starts(written, "quadro");
        const char *number = strpbrk(written, "0123456789");

        if (look_up(reading, written, &model))
            name = model.name;
        else
            name = series && number && strlen(number) > 2 ? match->written[0] : "";
        map_set(reading->arena, looked_up, written, (void *)name);
    }
    return *name ? name : NULL;
}

static Standing standing_of_gpu(const Document *document, const Match *match) {
    if (text_before(document, match->start,
                    GPU_LABEL "[*` ]*(?::|：|\\|)" MARKS "*(?:\\d ?" TIMES
                              " ?)?(?:nvidia )?(?:geforce )?$"))
        return STANDING_FIELD;
    Standing standing = standing_of(document, match->start, match->end);
    /* "Games work on my 3090" is about this machine, unless the failure is set on another. */
    if (standing == STANDING_WORKS &&
        text_before(document, match->start, "\\b(?:my|this|same) (?:[a-z]+ ){0,2}$") &&
        !text_after(document, match->end,
                    "\\G.{0,100}\\b(?:server|cluster|machine|colab|cloud|not on|fails on)", NULL))
        return STANDING_TRIED;
    return standing == STANDING_FIELD ? STANDING_PLAIN : standing;
}

static Mentions find_mentions(Reading *reading) {
    enum { MOST_MENTIONS = 48 };
    const Document *document = reading->document;
    Mentions mentions = {0};
    Map looked_up = {0};
    size_t previous_end = 0;
    FOR_EACH_MATCH (match, document, model_pattern) {
        const char *name =
            means_gpu(document, &match) ? usual_name(reading, &looked_up, &match) : NULL;
        if (!name)
            continue;
        /* The items of a list stand as its first does. */
        Document between = document_part(document, previous_end, match.start);
        bool listed = mentions.count && match.start - previous_end < 40 &&
                      document_has(&between, "\\G(?: ?\\(?\\d+ ?gb\\)?)?(?:[ ,+/&]|and|or|an?|\\dx|"
                                             "nvidia|geforce|、|和)*$");
        Standing standing = listed ? mentions.items[mentions.count - 1].standing
                                   : standing_of_gpu(document, &match);
        Match form;
        if (text_after(document, match.end, "\\G(?:-(?:sxm\\d?|pcie|\\d+gb))+", &form))
            name = str_format(reading->arena, "%s%s", name, form.written[0]);
        VEC_PUSH(reading->arena, mentions, (Mention){name, match.source, standing});
        if (standing >= STANDING_PLAIN && is_counted(document, &match))
            state_flag(&reading->facts->reported.several_gpus, true, match.source);
        previous_end = match.end;
        if (mentions.count == MOST_MENTIONS)
            break;
    }
    return mentions;
}

/* "RTX 2080" beside "RTX 2080 Ti", and "K40" beside "K40c", are the same card named in short. */
static bool is_short_for(const char *name, const char *full) {
    return str_starts(full, name) && !is_digit(full[strlen(name)]);
}

static void state_mentioned(Reading *reading, Mentions mentions) {
    Standing best = STANDING_TRIED;
    FOR_EACH (mention, mentions)
        best = mention->standing > best ? mention->standing : best;
    FOR_EACH (mention, mentions) {
        bool redundant = mention->standing != best;
        FOR_EACH (other, mentions)
            redundant |= other->standing == best && is_short_for(mention->name, other->name) &&
                         (other < mention || !str_equal(other->name, mention->name));
        if (!redundant)
            state_gpu(reading, mention->name, mention->source);
    }
}

/* Whether a name that nvidia-smi cut short, "NVIDIA GeForce ...", could be that of `name`. */
static bool could_complete(Arena *arena, const char *cut, const char *name) {
    const char *stem = str_replace(arena, str_replace(arena, cut, "...", ""), "NVIDIA ", "");
    return str_starts(str_lower(arena, name), str_lower(arena, str_trim(arena, stem)));
}

static void complete_names(Reading *reading, Mentions mentions) {
    FOR_EACH (gpu, reading->facts->host.gpus)
        FOR_EACH (mention, mentions) {
            GpuModel model;
            if (gpu->capability || mention->standing < STANDING_TRIED ||
                (gpu->name && !could_complete(reading->arena, gpu->name, mention->name)) ||
                !gpu_model_by_name(reading->knowledge, mention->name, &model))
                continue;
            gpu->name = mention->name;
            gpu->source = mention->source;
            gpu->capability = model.capability;
            gpu->gpu_class = model.gpu_class;
            gpu->first_driver = model.first_driver;
        }
}

static void read_gpu_count(Reading *reading) {
    static const char *const patterns[] = {
        "(?:(?<![\\w.:=-])(?<!cuda )(?<!gpu )(?:[2-9]|1[06]) "
        "?x?|\\b(?:two|three|four|five|six|seven|eight|dual|"
        "both|several|multiple|multi|(?:all|each|one) of (?:my|our)))[ -](?:nvidia |graphics "
        "|video )?"
        "(?:gpus|cards|(?<!our |my )gpu(?= (?:machine|server|system|setup|node|training)))\\b",
        "(?:(?<!\\d)[2-9]|两|双|三|四|八|多) ?(?:(?:张|块|个) ?(?:gpu|显卡|卡)|卡)",
        "(?:nproc.per.node|tensor.parallel.size)[ =][2-8]\\b",
    };
    Match match;
    for (size_t i = 0; i < ARRAY_COUNT(patterns); i++)
        if (document_find(reading->document, patterns[i], 0, &match) &&
            standing_of(reading->document, match.start, match.end) != STANDING_ASIDE)
            state_flag(&reading->facts->reported.several_gpus, true, match.source);
}

/* Returns the source of a mention that gives another vendor's graphics as the writer's own. */
static const char *read_other_vendors(Reading *reading) {
    static const char *const vendors[][2] = {
        {"Intel", "\\b(?:intel(?:\\(r\\)|®)? "
                  "(?:u?hd|iris|arc|xe|integrated|graphics|gpu|igpu)|iris(?:\\(r\\)|®)? "
                  "(?:xe|plus|pro)|u?hd graphics)\\b"},
        {"Intel",
         "(?:graphics|gpu|card|adapter|显卡)(?:[ :*?-]|：|是|is|an?|the|built-in|integrated|"
         "\\[[x+]\\])+intel(?!(?:\\(r\\))? (?:core|xeon|i\\d|cpu))"},
        {"AMD",
         "\\b(?:radeon|rx ?[5-9]\\d{2,3}(?: ?xtx?)?|amd (?:gpu|graphics|card|video|instinct))\\b"},
        {"AMD", "(?:graphics|gpu|card|adapter|显卡)(?:[ :*?-]|：|是|is|an?|the|built-in|integrated|"
                "\\[[x+]\\])+amd(?!64| (?:ryzen|epyc|threadripper|cpu))"},
    };
    const Document *document = reading->document;
    const char *own = NULL;
    for (size_t i = 0; i < ARRAY_COUNT(vendors); i++)
        FOR_EACH_MATCH (match, document, vendors[i][1]) {
            /* A processor's name says nothing of a second GPU. */
            if (within_path(document, match.start) ||
                text_before(document, match.start, "(?:ryzen|athlon).{0,30}(?:with|w/) $") ||
                standing_of(document, match.start, match.end) < STANDING_PLAIN)
                continue;
            strlist_add_unique(reading->arena, &reading->facts->host.other_vendors, vendors[i][0]);
            if (!own && !text_before(document, match.start,
                                     "\\b(?:for|also|and|or|no|not)(?: an?| the)? (?:amd )?$"))
                own = match.source;
        }
    return own;
}

static void read_absence(Reading *reading, const char *other_graphics) {
    Host *host = &reading->facts->host;
    const Document *document = reading->document;
    Match match;
    if (host->gpus.count || version_known(host->driver.version.value))
        return;
    bool said =
        document_find(document,
                      "\\b(?:(?:i|we|laptop|machine|computer|pc|server) (?:(?:do|does)(?: "
                      "not|n'?t|n’t) have (?:an?|any)|"
                      "ha(?:ve|s) no)|(?:laptop|machine|computer|pc|server) (?:without(?: an?| "
                      "any)?|with no)) "
                      "(?:(?:nvidia |dedicated |discrete )+(?:gpu|graphics|card)s?\\b(?! "
                      "(?:driver|memory|support|access|available|visible|detected|found))|(?:gpu|"
                      "graphics card)(?:[.,;)]| at all| so\\b))|"
                      "没有 ?(?:nvidia|英伟达|独立|n) ?(?:的)?(?:显卡|卡|gpu)(?!驱动)",
                      0, &match) &&
        !text_before(document, match.start,
                     "\\b(?:if|when|says?|said|that|thinks?|like|another|other) (?:the |my |a )?$");
    if (said || (host->platform.os == OS_MACOS &&
                 document_find(document, WORD "(?:i?mac|os ?x|apple|darwin)", 0, &match)))
        state_flag(&host->has_nvidia_gpu, false, match.source);
    else if (other_graphics &&
             !document_has(document, "\\b(?:geforce|quadro|optimus|hybrid|(?:my|and|with|has|plus) "
                                     "(?:an? )?nvidia (?:gpu|card|graphics))\\b"))
        state_flag(&host->has_nvidia_gpu, false, other_graphics);
}

void prose_read_gpus(Reading *reading) {
    Host *host = &reading->facts->host;
    bool incomplete = !host->gpus.count;
    FOR_EACH (gpu, host->gpus)
        incomplete |= !gpu->capability;
    Mentions mentions = incomplete ? find_mentions(reading) : (Mentions){0};
    if (host->gpus.count)
        complete_names(reading, mentions);
    else
        state_mentioned(reading, mentions);
    FOR_EACH (gpu, host->gpus)
        host->platform.jetson |= gpu->gpu_class == CLASS_JETSON;
    if (reading->facts->reported.several_gpus.state == UNKNOWN)
        read_gpu_count(reading);
    read_absence(reading, read_other_vendors(reading));
}
