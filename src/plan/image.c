#include "plan/image.h"

#include "plan/writer.h"

static bool is_container(const Image *image) {
    return image->kind == IMAGE_DOCKER || image->kind == IMAGE_APPTAINER;
}

static bool lies_in_image(const Finding *finding) {
    return cause_descriptor(finding->cause)->in_image || finding->culprit == CULPRIT_LOADED_LIBCUDA;
}

bool fix_for_image(Arena *arena, const Image *image, const Finding *finding, const Remedy *remedy,
                   Fix *fix) {
    bool of_machine = remedy->kind == REMEDY_DRIVER || finding->cause == CAUSE_GPU_HIDDEN ||
                      (remedy->kind == REMEDY_ADVICE && !lies_in_image(finding));
    if (!is_container(image) || of_machine || !fix->summary)
        return false;
    fix->summary = str_format(arena, "%s, in the image's %s, and build it again", fix->summary,
                              image->kind == IMAGE_DOCKER ? "Dockerfile" : "definition file");
    fix_write(arena, fix, image->kind == IMAGE_DOCKER ? DIALECT_DOCKERFILE : DIALECT_APPTAINER);
    return true;
}

const char *confirm_for_image(Arena *arena, const Image *image, const Finding *finding) {

    if (!image->kind || !finding->confirm || !lies_in_image(finding))
        return finding->confirm;
    /* An archive has no name to run it by. GPU code is shown by whycuda, which the image lacks. */
    if (image->kind != IMAGE_APPTAINER || finding->inferred ||
        cause_descriptor(finding->cause)->lacks_code || finding->cause == CAUSE_PTX_JIT_STALL)
        return NULL;
    return str_format(arena, "apptainer exec --nv %s %s", str_shell_quote(arena, image->path),
                      finding->confirm);
}
