/* GPGPU-Sim replaces libcudart and nothing else, and executes PTX. */
#include "rules/packages/stack.h"
#include "rules/rules.h"

enum { SIMULATED_VOLTA = 70 };

static Finding *report(Judge *judge, const Library *runtime, Severity severity, const char *subject,
                       const char *summary) {
    Finding *finding =
        finding_add(judge, CAUSE_SIMULATOR_INCOMPATIBLE, severity, CERTAIN, subject, "%s", summary);
    finding->before_gpu = true;
    evidence_of_load(judge, finding, "GPGPU-Sim", runtime);
    return finding;
}

static void judge_shared_libraries(Judge *judge, const Component *component,
                                   const Library *runtime) {
    StrList titles = {0};
    Libraries shared = {0};
    FOR_EACH (library, component->libraries) {
        if ((!str_equal(library->kind.id, "cublas") && !str_equal(library->kind.id, "cudnn")) ||
            strlist_contains(titles, library->kind.title))
            continue;
        VEC_PUSH(judge->arena, titles, library->kind.title);
        VEC_PUSH(judge->arena, shared, *library);
    }
    if (!shared.count)
        return;
    Finding *finding = report(judge, runtime, SEVERITY_ERROR, component->name,
                              str_format(judge->arena,
                                         "%s runs on GPGPU-Sim but links %s as shared libraries, "
                                         "which go round the simulator to a real driver",
                                         component->name, str_enumerate(judge->arena, titles)));
    FOR_EACH (library, shared)
        evidence_of_load(judge, finding, "shared", library);
    finding_advice(judge, finding, 0,
                   "Link cuBLAS and cuDNN statically and the runtime dynamically, by giving nvcc "
                   "`-cudart shared -lcublas_static -lcudnn_static -lculibos`",
                   NULL);
}

static void judge_code(Judge *judge, const Component *component, const Library *runtime) {
    FOR_EACH (library, component->libraries) {
        if (!library->own || !library->code.groups.count || library->code.sampled ||
            version_known(library->code.ptx_isa))
            continue;
        Finding *finding = report(
            judge, runtime, SEVERITY_ERROR, library->name,
            str_format(judge->arena, "GPGPU-Sim executes PTX, and %s holds none", library->name));
        ArchList archs = code_archs(judge->arena, &library->code, COVER_ANY);
        int capability = archs.count ? archs.items[0].capability : SIMULATED_VOLTA;
        finding_evidence(judge, finding, "holds", library->path, "%s",
                         archs_text(judge->arena, archs));
        finding_advice(judge, finding, 0,
                       str_format(judge->arena,
                                  "Build it with PTX, by giving nvcc "
                                  "`-gencode arch=compute_%d,code=compute_%d`",
                                  capability, capability),
                       NULL);
    }
}

void judge_simulator(Judge *judge) {
    FOR_EACH (component, judge->facts->target.components) {
        const Library *runtime = component_library(component, "cudart");
        if (!runtime || runtime->flavour != FLAVOUR_SIMULATOR)
            continue;
        judge_shared_libraries(judge, component, runtime);
        judge_code(judge, component, runtime);
    }
}
