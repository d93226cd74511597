/* Which steps compile CUDA code. */
#include "recipe/step.h"

static bool switches_cuda_on(Arena *arena, const char *options) {
    StrList words = str_words(arena, options ? str_lower(arena, options) : NULL, " ");
    FOR_EACH (word, words)
        if (matches_any(*word, "*cuda_ext -dcmake_cuda_architectures=* -dcmake_cuda_compiler=*") ||
            (matches_any(*word, "*=on *=1 *=true") &&
             matches_any(*word, "*ggml_cuda=* *llama_cuda=* *llama_cublas=* -dwith_cuda=* "
                                "-duse_cuda=* -denable_cuda=*")))
            return true;
    return false;
}

bool step_asks_for_cuda(const Step *step, const char *more) {
    Arena *arena = step_arena(step);
    FOR_EACH (word, step->words)
        if (switches_cuda_on(arena, word->text))
            return true;
    return switches_cuda_on(arena, more);
}

bool step_builds_extension(const Step *step) {
    return step_asks_for_cuda(step, NULL) ||
           str_equal(variables_get(step->variables, "FORCE_CUDA"), "1");
}

void step_compiles(const Step *step, Cited what) {
    Arena *arena = step_arena(step);
    Stage *stage = step->stage;
    const Installed *torch = stage_component(stage, "torch");
    if (step->conditional)
        return;
    Compilation compilation = {what, stage->image.base, .has_nvcc = stage->has_nvcc,
                               .nvcc = stage->nvcc};
    /* Only an extension of torch is bound to torch's CUDA and its list of architectures. */
    if (torch && !matches_any(what.text, "nvcc cmake make llama-cpp-python pycuda cupy")) {
        compilation.framework_cuda = torch->component.cuda;
        compilation.may_download = matches_any(what.text, "flash-attn mamba-ssm causal-conv1d");
        if (!compilation.may_download)
            compilation.archs =
                archs_of_torch_list(arena, variables_get(step->variables, "TORCH_CUDA_ARCH_LIST"));
    }
    stage->meant_for_gpu = true;
    stage_add_compilation(arena, stage, compilation);
}
