/* What conda adds to an image. Its solver is not modelled: a build counts where the command names
 * it. */
#include "base/path.h"
#include "recipe/pip.h"

#include <string.h>

#define VALUED_OPTIONS "-c --channel -n --name -p --prefix -r --root-prefix --solver -f --file"

const char *conda_folder(const Step *step, const char *name_or_path) {
    const char *active = step_environment(step);
    if (strchr(name_or_path, '/'))
        return name_or_path;
    if (!str_equal(name_or_path, "base"))
        return str_format(step_arena(step), "/opt/conda/envs/%s", name_or_path);
    return active && *active == '/' ? active : "/opt/conda";
}

const char *step_conda_folder(const Step *step) {
    const char *name = step_option(step, "-n --name -p --prefix");
    return name ? conda_folder(step, name) : NULL;
}

static Version conda_pin(const char *text) {
    text += strcspn(text, "=<>");
    return version_parse(text + strspn(text, "="));
}

static void install_torch(const Step *step, Component torch, const char *environment) {
    Arena *arena = step_arena(step);
    Stage *stage = step->stage;
    if (step->conditional || (!version_known(torch.cuda.value) && torch.has_cuda.state != NO)) {
        stage_forget(stage, "torch");
        stage_add_gap(arena, stage, "torch",
                      str_format(arena, "%s leaves its build to conda", torch.version.source));
        return;
    }
    if (version_known(torch.version.value))
        torch.release = str_copy(arena, torch.version.value.text);
    else
        stage_add_gap(arena, stage, "torch",
                      str_format(arena, "%s pins no release, so the day of the build decides",
                                 torch.version.source));
    if (torch.has_cuda.state != NO)
        torch.has_cuda = flag_of(true, torch.cuda.source);
    stage->meant_for_gpu |= torch.has_cuda.state == YES;
    step_install(step, (Installed){torch, .brings_cuda = true, .environment = environment});
}

static bool is_harmless(const Step *step, const char *name) {
    const Row *row = pip_package_row(step->file, name);
    return recipe_lists(step->file, "conda-package", name) ||
           (matches_any(row_text(row, "kind"), "plain needed") && !row_text(row, "torch"));
}

static void install(const Step *step, Words packages, const char *environment) {
    Arena *arena = step_arena(step);
    Stage *stage = step->stage;
    Component torch = {.name = "torch", .package = "torch", .from_conda = true};
    const char *stranger = NULL, *of_torch = NULL;
    bool occupied = false;
    FOR_EACH (installed, stage->installed)
        occupied |= same_environment(installed->environment, environment) || !environment;
    FOR_EACH (word, packages) {
        const char *text =
            str_contains(word->text, "::") ? str_after(word->text, "::") : word->text;
        const char *name = str_slice(arena, text, strcspn(text, "=<> "));
        const char *source = recipe_line(step->file, word->line);
        stage->image.libraries_known &= !matches_any(name, "*cuda* cudnn libcu*");
        if (str_equal(name, "pytorch"))
            torch.version = (VersionFact){conda_pin(text), source};
        else if (matches_any(name, "pytorch-cuda cudatoolkit"))
            torch.cuda = (VersionFact){version_prefix(conda_pin(text), 2), source};
        else if (str_equal(name, "cpuonly"))
            torch.has_cuda = flag_of(false, source);
        /* Another Python leaves the packages of the present one behind. */
        else if (str_equal(name, "python")
                     ? occupied
                     : !is_harmless(step, name) && !matches_any(name, "torchvision torchaudio"))
            stranger = stranger ? stranger : name;
        if (matches_any(name, "pytorch-cuda cudatoolkit cpuonly torchvision torchaudio"))
            of_torch = name;
    }
    stranger = stranger || torch.version.source ? stranger : of_torch;
    if (stranger)
        step_doubt(step, (occupied ? CHANGES_PACKAGES : CHANGES_NO_FACT) | CHANGES_CUDA,
                   "installs %s, and what conda chooses for it is not known", stranger);
    if (torch.version.source)
        install_torch(step, torch, environment);
    if (torch.version.source && words_find(packages, "torchvision*") < packages.count)
        VEC_PUSH(arena, stage->companions, "torchvision");
}

void step_conda(const Step *step) {
    Words operands = step_operands(step, VALUED_OPTIONS), packages = words_after(operands, 1);
    const char *verb = words_text(operands, 0), *folder = step_conda_folder(step);
    if (folder && str_equal(verb, "create"))
        step_make_environment(step, folder);
    if (!matches_any(verb, "install create update upgrade") ||
        step_has_word(step, "-f --file* --all --update-all --clone* --revision*"))
        step_doubt(step, CHANGES_ANYTHING, "runs %s, and what it chooses is not known",
                   path_name(step->words.items[0].text));
    else if (!step_has_word(step, "--dry-run"))
        install(step, packages,
                folder ? environment_name(step_arena(step), folder) : step_environment(step));
}
