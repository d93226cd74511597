#include "plan/matrix.h"

#include "knowledge/cuda.h"
#include "plan/extensions.h"

static bool is_requested(Knowledge *knowledge, PackageRequests requests, const Build *build) {
    Candidate candidate = {*build, build->last};
    const PackageRequest *own = requests_find(requests, build->package);
    if (!own || !candidate_narrow(knowledge, &candidate, own))
        return !requests.count;
    if (own->variant.kind > VARIANT_CUDA)
        return false;
    FOR_EACH (request, requests)
        if (is_primary(knowledge, build->package) && is_companion(knowledge, request->name) &&
            !(is_extension(knowledge, request->name)
                  ? extensions_for(knowledge, &candidate, request).count
                  : candidate_add_companion(knowledge, &candidate, request)))
            return false;
    return true;
}

Matrix matrix_make(Knowledge *knowledge, PackageRequests requests, const IndexPolicy *policy,
                   bool windows_driver) {
    Arena *arena = knowledge_arena(knowledge);
    StrList names = planned_frameworks(knowledge);
    Matrix matrix = {0};
    FOR_EACH (name, names) {
        Builds builds = builds_of(knowledge, *name);
        for (size_t i = builds.count; i-- > 0;)
            if (is_requested(knowledge, requests, &builds.items[i]) &&
                policy_allows(policy, builds, &builds.items[i], builds.items[i].last))
                VEC_PUSH(
                    arena, matrix,
                    (MatrixRow){builds.items[i], cuda_driver_floor(knowledge, builds.items[i].cuda,
                                                                   windows_driver)});
    }
    return matrix;
}
