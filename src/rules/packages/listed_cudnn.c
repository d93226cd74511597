/* The cuDNN that a project's file pins or would bring, of which no code can be read. */
#include "facts/visibility.h"
#include "rules/packages/stack.h"
#include "rules/rules.h"

static void report_dropped(Judge *judge, const Component *component, const Library *cudnn,
                           const Gpu *gpu, Version last) {
    Arena *arena = judge->arena;
    bool pinned = version_known(cudnn->version);
    Finding *finding = finding_add(
        judge, CAUSE_GPU_TOO_OLD, pinned ? SEVERITY_ERROR : SEVERITY_WARNING, LIKELY, gpu_name(gpu),
        "%s, which %s would load, has no code for the %s",
        pinned ? library_title(arena, cudnn) : "the newest cuDNN", component->name, gpu_name(gpu));
    finding->culprit = CULPRIT_LIBRARY_CODE;
    finding_evidence(judge, finding, "GPU", gpu->source, "%s, compute capability %s", gpu_name(gpu),
                     capability_text(arena, gpu->capability));
    finding_evidence(judge, finding, "cuDNN", cudnn->path, "%s",
                     pinned ? cudnn->version.text : "not pinned");
    finding_evidence(judge, finding, "needs", NULL, "cuDNN %s or older", last.text);
    remedy_library_package(judge, finding, component, cudnn, false);
}

/* A build that itself has no code for the GPU, or needs a later cuDNN, is at fault first. */
void judge_listed_cudnn(Judge *judge, const Component *component) {
    const Library *cudnn = component_library(component, "cudnn");
    GpuList gpus = visible_gpus(judge->arena, &judge->facts->host);
    FOR_EACH (finding, judge->findings)
        if ((*finding)->cause == CAUSE_GPU_TOO_OLD &&
            str_equal((*finding)->package, component->package))
            return;
    FOR_EACH (gpu, gpus) {
        Version last = architecture_of(judge->knowledge, (*gpu)->capability).last_cudnn;
        if (!cudnn || !version_known(last))
            continue;
        if (version_known(cudnn->version) ? version_below(last, cudnn->version)
                                          : last.part[0] <= component->cudnn.value.part[0]) {
            report_dropped(judge, component, cudnn, *gpu, last);
            return;
        }
    }
}
