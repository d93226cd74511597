/* What apt, dnf and their like do to an image. */
#include "base/path.h"
#include "recipe/step.h"

#include <string.h>

/* cuda, cuda-12-4 and cuda-runtime-12-4 depend on the driver; cuda-toolkit-12-4 does not. */
static bool brings_driver(const char *name) {
    return matches_any(name,
                       "nvidia-driver nvidia-driver-* nvidia-open nvidia-open-* cuda-drivers* "
                       "nvidia-headless-* nvidia-utils-* libnvidia-compute-* nvidia-dkms-* "
                       "nvidia-3* nvidia-4* cuda cuda-9-* cuda-1* cuda-runtime-*") &&
           !matches_any(name, "*-dev *-devel *-assistant");
}

static bool may_bring_nvcc(const char *name) {
    return matches_any(name, "cuda cuda-9* cuda-1* *cuda-toolkit* *nvcc* cuda-compiler* "
                             "cuda-minimal-build* cudatoolkit-dev nvhpc* *cuda*.deb *cuda*.rpm "
                             "lambda-stack*");
}

static void install_cudnn(const Step *step, const char *name, Word word) {
    RecipeImage *image = &step->stage->image;
    bool pinned = str_contains(word.text, "=") || str_contains(word.text, ".");
    if (!pinned && !str_contains(name, "cuda") && !step->conditional) {
        if (image->cudnn_change == CUDNN_PACKAGE)
            return;
        image->cudnn_change = CUDNN_PACKAGE;
        image->cudnn_step = (Cited){name, recipe_line(step->file, word.line)};
    } else if (pinned && !str_contains(name, "-dev")) {
        image->cudnn_change = CUDNN_UNTOUCHED;
    }
}

/* Whether it is a part of the toolkit that the base image is of: cuda-nvcc-12-4, or a cuDNN whose
 * version ends in +cuda12.4. */
static bool suits_base(const Step *step, const char *name, const char *word) {
    Arena *arena = step_arena(step);
    Version cuda = step->stage->image.cuda.value;
    return version_known(cuda) && !str_starts(name, "cuda-compat") &&
           (str_ends(name, str_format(arena, "-%d-%d", cuda.part[0], cuda.part[1])) ||
            str_ends(word, str_format(arena, "+cuda%s", cuda.text)));
}

static void doubt_package(const Step *step, const char *name, Word word) {
    const RecipeFile *file = step->file;
    const char *source = recipe_line(file, word.line);
    if (is_unknown(name) && !matches_any(name, "python* linux-headers-* gcc-* g++-*"))
        stage_doubt(step_arena(step), step->stage, CHANGES_CUDA, source, "%s",
                    unknown_reason(step_arena(step), name));
    else if (recipe_lists(file, "system-package", name) &&
             !recipe_lists(file, "harmless-system-package", path_name(name)) &&
             !suits_base(step, name, word.text))
        stage_doubt(step_arena(step), step->stage, CHANGES_NO_FACT, source,
                    "installs %s, whose files are not known", path_name(name));
}

static void install(const Step *step, Words arguments) {
    Arena *arena = step_arena(step);
    Stage *stage = step->stage;
    FOR_EACH (word, arguments) {
        const char *name = str_slice(arena, word->text, strcspn(word->text, "=:"));
        doubt_package(step, name, *word);
        if (may_bring_nvcc(name))
            stage_lose_track(stage);
        if (matches_any(name, "*cuda* libcu*-1* *cudnn*"))
            stage->image.libraries_known = false;
        stage->meant_for_gpu |= matches_any(name, "*cuda* *cudnn*");
        if (brings_driver(name) && !step->conditional && !stage->image.driver.text)
            stage->image.driver = (Cited){str_replace(arena, name, UNKNOWN_MARK, "$"),
                                          recipe_line(step->file, word->line)};
        if (matches_any(name, "libcudnn* cudnn cudnn9") && !is_unknown(name))
            install_cudnn(step, name, *word);
    }
}

static void upgrade(const Step *step) {
    RecipeImage *image = &step->stage->image;
    bool unheld = step->stage->cudnn_unheld;
    FOR_EACH (word, step->words)
        unheld |= str_equal(word->text, "--ignore-hold");
    /* From cuDNN 9 on the package's name holds the CUDA version, which an upgrade thus keeps. */
    if (step->conditional || !version_below(image->cudnn, version_of(9, -1, -1)) ||
        image->cudnn_change == CUDNN_PACKAGE)
        return;
    image->cudnn_change = unheld ? CUDNN_PACKAGE : CUDNN_HELD;
    image->cudnn_step = (Cited){str_format(step_arena(step), "libcudnn%d", image->cudnn.part[0]),
                                recipe_line(step->file, step->words.items[0].line)};
}

static void remove_packages(const Step *step, Words packages) {
    RecipeImage *image = &step->stage->image;
    FOR_EACH (word, packages) {
        if (image->driver.text && str_matches(image->driver.text, word->text))
            image->driver = (Cited){0};
        if (image->cudnn_step.text && str_matches(image->cudnn_step.text, word->text))
            image->cudnn_change = CUDNN_UNTOUCHED;
        bool python = matches_any(word->text, "python3* python") &&
                      !matches_any(word->text, "python*-*") && step->stage->installed.count;
        if (python || is_unknown(word->text) ||
            recipe_lists(step->file, "system-package", word->text))
            step_doubt(step, python ? CHANGES_PACKAGES : CHANGES_CUDA, "removes %s", word->text);
    }
}

void step_system_installer(const Step *step) {
    const char *program = path_name(step->words.items[0].text);
    Words operands = step_operands(step, "-o -t -c --option --target-release --virtual");
    const char *verb = words_text(operands, 0);
    Words packages = words_after(operands, 1);
    if (str_equal(program, "apt-mark")) {
        if (step_has_word(step, "*cudnn*"))
            step->stage->cudnn_unheld = step_has_word(step, "unhold");
    } else if (matches_any(verb, "install reinstall localinstall add in")) {
        install(step, packages);
    } else if (matches_any(verb, "remove purge autoremove autopurge erase del rm")) {
        remove_packages(step, packages);
    } else if (matches_any(verb, "upgrade dist-upgrade full-upgrade") &&
               str_starts(program, "apt")) {
        upgrade(step);
    } else if (verb && !recipe_lists(step->file, "system-verb", verb)) {
        step_doubt(step, CHANGES_CUDA, "runs %s %s, which is not followed", program, verb);
    }
}
