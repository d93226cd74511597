#include "plan/matrix.h"

#include "knowledge/cuda.h"

static bool is_wished(Knowledge *knowledge, Wishes wishes, const Build *build) {
    Candidate candidate = {*build, build->last};
    const Wish *own = wishes_find(wishes, build->package);
    if (!own || !candidate_narrow(knowledge_arena(knowledge), &candidate, own))
        return !wishes.count;
    if (own->variant.kind > VARIANT_CUDA)
        return false;
    FOR_EACH (wish, wishes)
        if (str_equal(build->package, "torch") && wish_is_companion(wish) &&
            !candidate_add_companion(knowledge, &candidate, wish))
            return false;
    return true;
}

Matrix matrix_make(Knowledge *knowledge, Wishes wishes, const TorchSource *source,
                   bool windows_driver) {
    Arena *arena = knowledge_arena(knowledge);
    StrList names = component_names(arena);
    Matrix matrix = {0};
    FOR_EACH (name, names) {
        Builds builds = builds_of(knowledge, *name);
        for (size_t i = builds.count; i-- > 0;)
            if (is_wished(knowledge, wishes, &builds.items[i]) &&
                torch_source_allows(source, builds, &builds.items[i], builds.items[i].last))
                VEC_PUSH(
                    arena, matrix,
                    (MatrixRow){builds.items[i], cuda_driver_floor(knowledge, builds.items[i].cuda,
                                                                   windows_driver)});
    }
    return matrix;
}
