/* What the name and the tag of a base image tell. */
#include "base/path.h"
#include "recipe/stage.h"

#include <string.h>

static void read_flavour(Stage *stage, const char *tag) {
    /* Old tags without a flavour, such as nvidia/cuda:10.1, are devel images. */
    stage->has_nvcc = matches_any(tag, "*-runtime* *-base*") ? NO : YES;
    if (stage->has_nvcc == YES)
        stage->nvcc = stage->image.cuda;
}

static bool read_nvidia_cuda(Stage *stage, const char *tag) {
    RecipeImage *image = &stage->image;
    Version cuda = version_prefix(version_parse(tag), 2);
    if (cuda.count < 2)
        return false;
    image->cuda = (VersionFact){cuda, image->base.source};
    image->nvidia_base = image->libraries_known = true;
    image->has_cudnn = str_contains(tag, "cudnn") ? YES : NO;
    image->cudnn = version_parse(str_after(tag, "cudnn"));
    /* The tag stopped naming the major version when that became 9. */
    if (image->has_cudnn == YES && !version_known(image->cudnn))
        image->cudnn = version_of(9, -1, -1);
    read_flavour(stage, tag);
    return true;
}

static Installed of_base(Arena *arena, const Stage *stage, const char *name, Version version) {
    const char *source = stage->image.base.source;
    return (Installed){{.name = name,
                        .package = name,
                        .release = str_copy(arena, version.text),
                        .version = {version, source},
                        .has_cuda = flag_of(stage->meant_for_gpu, source),
                        .cuda = stage->image.cuda},
                       .from_base = true,
                       .brings_cuda = true};
}

static bool read_pytorch(Arena *arena, Stage *stage, const char *tag) {
    Version version = version_parse(tag), cuda = version_parse(str_after(tag, "-cuda"));
    if (version.count < 2 || cuda.count < 2)
        return false;
    stage->image.cuda = (VersionFact){version_prefix(cuda, 2), stage->image.base.source};
    read_flavour(stage, tag);
    Installed torch = of_base(arena, stage, "torch", version);
    torch.environment = "/opt/conda";
    stage_install(arena, stage, torch);
    VEC_PUSH(arena, stage->environments, torch.environment);
    VEC_PUSH(arena, stage->companions, "torchvision");
    VEC_PUSH(arena, stage->companions, "torchaudio");
    return true;
}

static bool read_tensorflow(const RecipeSource *source, Stage *stage, const char *tag) {
    Version version = version_parse(tag);
    if (version.count < 2)
        return false;
    Installed installed = of_base(source->arena, stage, "tensorflow", version);
    if (stage->meant_for_gpu)
        component_take_build(source->knowledge, &installed.component, NULL);
    stage_install(source->arena, stage, installed);
    return true;
}

/* The variables of the base image that recipes extend. */
static Variables variables_of_base(Arena *arena, const Stage *stage, bool conda) {
    Variables variables = str_words(arena, "HOME=/root", " ");
    VEC_PUSH(arena, variables, conda ? "PATH=/opt/conda/bin:/usr/bin" : "PATH=/usr/bin");
    if (stage->gaps.count) {
        VEC_PUSH(arena, variables, unknown_assignment(arena, "NVIDIA_VISIBLE_DEVICES"));
        VEC_PUSH(arena, variables, unknown_assignment(arena, "NVIDIA_DRIVER_CAPABILITIES"));
    } else if (stage->meant_for_gpu) {
        VEC_PUSH(arena, variables, "NVIDIA_VISIBLE_DEVICES=all");
        VEC_PUSH(arena, variables, "NVIDIA_DRIVER_CAPABILITIES=compute,utility");
    }
    return variables;
}

Stage stage_from_image(const RecipeFile *file, Word image) {
    Arena *arena = file->source->arena;
    const char *source = recipe_line(file, image.line);
    Stage stage = {.image.base = {str_replace(arena, image.text, UNKNOWN_MARK, "$"), source},
                   .workdir = "/"};
    const char *reference = str_slice(arena, image.text, strcspn(image.text, "@"));
    const char *tag = str_after(path_name(reference), ":");
    const char *name = tag ? str_slice(arena, reference, (size_t)(tag - 1 - reference)) : reference;
    bool nvidia = matches_any(name, "nvidia/cuda */nvidia/cuda nvidia/cudagl */nvidia/cudagl");
    bool pytorch = matches_any(name, "pytorch/pytorch */pytorch/pytorch");
    stage.meant_for_gpu = nvidia || pytorch || matches_any(tag, "*cuda* *-gpu* gpu* *cu1*") ||
                          matches_any(name, "nvcr.io/nvidia/* vllm/vllm-openai");
    if (is_unknown(image.text)) {
        stage_add_gap(arena, &stage, "the base image",
                      str_format(arena, "%s %s", source, unknown_reason(arena, image.text)));
    } else if (matches_any(str_starts(name, "docker.io/") ? path_name(name) : name,
                           "ubuntu debian python rockylinux almalinux centos fedora scratch")) {
        stage.has_nvcc = stage.image.has_cudnn = NO;
        stage.image.libraries_known = true;
    } else if (!(nvidia && read_nvidia_cuda(&stage, tag)) &&
               !(pytorch && read_pytorch(arena, &stage, tag)) &&
               !(matches_any(name, "tensorflow/tensorflow */tensorflow/tensorflow") &&
                 read_tensorflow(file->source, &stage, tag))) {
        bool pinned = tag && !str_starts(tag, "latest");
        stage_add_gap(
            arena, &stage, "the base image",
            str_format(arena, "%s, at %s, %s", image.text, source,
                       pinned ? "is not one whose content its name tells; check the image itself"
                              : "has no tag that pins a version"));
    }
    stage.variables = stage.kept = variables_of_base(arena, &stage, pytorch);
    return stage;
}
