#include "plan/image.h"

#include "plan/writer.h"

static bool is_container(const Image *image) {
    return image->kind == IMAGE_DOCKER || image->kind == IMAGE_APPTAINER;
}

static bool lies_in_image(const Finding *finding) {
    switch (finding->cause) {
    case CAUSE_DRIVER_VERSION_MISMATCH: /* a stray libcuda, rather than the machine's own */
        return str_contains(finding->subject, "/libcuda");
    case CAUSE_DRIVER_STUB_LOADED:
    case CAUSE_DRIVER_COMPAT_MISUSED:
    case CAUSE_CPU_ONLY_BUILD:
    case CAUSE_LIBRARY_CORRUPT:
    case CAUSE_LIBRARY_SHADOWED:
    case CAUSE_LIBRARY_MISSING:
    case CAUSE_LIBRARY_CUDA_MISMATCH:
    case CAUSE_LIBRARY_VERSION_MISMATCH:
    case CAUSE_PACKAGE_MISMATCH:
    case CAUSE_SYSTEM_RUNTIME_TOO_OLD:
    case CAUSE_EXTENSION_ABI_MISMATCH:
    case CAUSE_GPU_TOO_OLD:
    case CAUSE_GPU_TOO_NEW:
    case CAUSE_PTX_JIT_STALL:
    case CAUSE_KNOWN_BAD_RELEASE:
    case CAUSE_TOOLKIT_MISSING:
    case CAUSE_BUILD_PREREQUISITE_MISSING:
    case CAUSE_TOOLKIT_MISMATCH:
    case CAUSE_TOOLKIT_ARCH_UNSUPPORTED:
    case CAUSE_HOST_COMPILER_UNSUPPORTED:
        return true;
    default:
        return false;
    }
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
    Cause cause = finding->cause;
    if (!image->kind || !finding->confirm || !lies_in_image(finding))
        return finding->confirm;
    /* An archive has no name to run it by. GPU code is shown by whycuda, which the image lacks. */
    if (image->kind != IMAGE_APPTAINER || finding->inferred || cause == CAUSE_GPU_TOO_OLD ||
        cause == CAUSE_GPU_TOO_NEW || cause == CAUSE_PTX_JIT_STALL)
        return NULL;
    return str_format(arena, "apptainer exec --nv %s %s", str_shell_quote(arena, image->path),
                      finding->confirm);
}
