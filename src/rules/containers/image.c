/* What an image asks of the NVIDIA Container Toolkit. */
#include "facts/visibility.h"
#include "knowledge/cuda.h"
#include "rules/packages/stack.h"
#include "rules/rules.h"

#include <string.h>

typedef struct {
    Version cuda, driver;
    const Gpu *gpu; /* may be NULL */
} Offer;

/* NVML's brands do not follow from a GPU's class, so only the clear cases are decided. */
static Truth has_brand(const Gpu *gpu, const char *brand) {
    GpuClass kind = gpu ? gpu->gpu_class : CLASS_UNKNOWN;
    bool consumer = str_starts(brand, "geforce") || str_starts(brand, "titan");
    if (kind == CLASS_GEFORCE)
        return consumer || str_equal(brand, "unknown") ? UNKNOWN : NO;
    return kind == CLASS_DATACENTER && consumer ? NO : UNKNOWN;
}

/* `cuda>=12.4`, `driver<536`, `arch>=7.5` or `brand=tesla`. */
static Truth term_holds(const Offer *offer, const char *term) {
    const char *relation = term + strcspn(term, "<>=!");
    size_t length = strspn(relation, "<>=!");
    if (str_starts(term, "brand="))
        return has_brand(offer->gpu, relation + length);
    Version wanted = version_parse(relation + length), have = {0};
    if (str_starts(term, "cuda"))
        have = offer->cuda;
    else if (str_starts(term, "driver"))
        have = offer->driver;
    else if (str_starts(term, "arch") && offer->gpu && offer->gpu->capability)
        have = version_of(offer->gpu->capability / 10, offer->gpu->capability % 10, -1);
    int order = version_compare(have, wanted);
    if (!version_known(have) || !version_known(wanted) || (!order && have.count < wanted.count))
        return UNKNOWN;
    bool listed = memchr(relation, order < 0 ? '<' : order > 0 ? '>' : '=', length);
    return listed != (*relation == '!') ? YES : NO;
}

/* A space is OR, and a comma is AND. */
static bool is_refused(Arena *arena, const Offer *offer, const char *expression) {
    StrList choices = str_words(arena, expression, " ");
    FOR_EACH (choice, choices) {
        StrList terms = str_words(arena, *choice, ",");
        bool fails = false;
        FOR_EACH (term, terms)
            fails |= term_holds(offer, *term) == NO;
        if (!fails)
            return false;
    }
    return choices.count > 0;
}

static void report_refusal(Judge *judge, const Offer *offer, const char *setting) {
    Arena *arena = judge->arena;
    const Host *host = &judge->facts->host;
    const char *name = str_slice(arena, setting, strcspn(setting, "="));
    const char *expression = str_after(setting, "=");
    const char *first = str_slice(arena, expression, strcspn(expression, " "));
    Version cuda = version_parse(str_after(first, "cuda>="));
    Version needed = version_known(cuda) ? cuda_paired_driver(judge->knowledge, cuda, false)
                                         : version_parse(str_after(first, "driver>="));
    bool for_gpu = str_starts(first, "arch>"),
         for_driver = version_known(cuda) || version_known(needed);
    Finding *finding = finding_add(
        judge,
        for_gpu      ? CAUSE_GPU_TOO_OLD
        : for_driver ? CAUSE_DRIVER_TOO_OLD
                     : CAUSE_CONTAINER_NO_GPU_ACCESS,
        SEVERITY_ERROR, CERTAIN, name,
        "the container will not start with --gpus: the image's %s asks for %s, and this machine "
        "meets neither that nor an alternative",
        name, first);
    finding_evidence(judge, finding, "image", name, "%s%s", first,
                     strchr(expression, ' ') ? " ..." : "");
    evidence_of_driver(judge, finding, &(EffectiveDriver){host->driver.version, offer->cuda});
    if (offer->gpu)
        finding_evidence(judge, finding, "GPU", offer->gpu->source, "%s", gpu_name(offer->gpu));
    if (version_known(cuda) && version_known(offer->cuda))
        finding_advice(
            judge, finding, 0,
            str_format(arena, "Build the image FROM a base for CUDA %s or older", offer->cuda.text),
            NULL);
    if (version_known(needed))
        finding_remedy(judge, finding, (Remedy){.kind = REMEDY_DRIVER, .driver = needed});
    if (version_known(cuda) && !cuda_exceeds(cuda, offer->cuda) && version_known(offer->cuda))
        finding_advice(judge, finding, STOPGAP,
                       "Start it with -e NVIDIA_DISABLE_REQUIRE=1, since a driver runs later minor "
                       "versions of its CUDA",
                       NULL);
}

static void judge_requirement(Judge *judge, const char *setting) {
    const Host *host = &judge->facts->host;
    EffectiveDriver driver = effective_driver(judge, &(Component){0});
    Offer offer = {driver.ceiling, driver.windows ? (Version){0} : driver.version.value};
    GpuList gpus = visible_gpus(judge->arena, host);
    for (size_t i = 0; i < gpus.count || !i; i++) {
        offer.gpu = gpus.count ? gpus.items[i] : NULL;
        if (is_refused(judge->arena, &offer, str_after(setting, "="))) {
            report_refusal(judge, &offer, setting);
            return;
        }
    }
}

static bool needs_libcuda(const Target *target) {
    FOR_EACH (component, target->components)
        if (!component->discovered || (!component->dispensable && runs_on_gpu(component)))
            return true;
    return false;
}

static void judge_capabilities(Judge *judge, const char *value) {
    static const char name[] = "NVIDIA_DRIVER_CAPABILITIES";
    StrList wanted = str_words(judge->arena, value, ",");
    if (!wanted.count || strlist_contains(wanted, "compute") || strlist_contains(wanted, "all") ||
        !needs_libcuda(&judge->facts->target))
        return;
    Finding *finding = finding_add(
        judge, CAUSE_CONTAINER_NO_GPU_ACCESS, SEVERITY_ERROR, LIKELY, name,
        "the image's %s lacks compute, so --gpus brings no libcuda into the container", name);
    finding_evidence(judge, finding, "image", name, "%s", value);
    finding_remedy(judge, finding,
                   (Remedy){.kind = REMEDY_VARIABLE,
                            .summary = "Ask for the compute capability too",
                            .variable = name,
                            .value = str_format(judge->arena, "compute,%s", value)});
}

void judge_image(Judge *judge) {
    const Image *image = &judge->facts->target.image;
    FOR_EACH (setting, image->requirements)
        judge_requirement(judge, *setting);
    judge_capabilities(judge, image->capabilities);
}
