/* Builds without CUDA, and packages that must match and do not. */
#include "knowledge/releases.h"
#include "packaging/specifier.h"
#include "rules/packages/stack.h"
#include "rules/rules.h"

#include <string.h>

static void judge_cpu_only(Judge *judge) {
    const Target *target = &judge->facts->target;
    const Component *with_cuda = NULL;
    FOR_EACH (component, target->components)
        with_cuda = !with_cuda && component->has_cuda.state == YES ? component : with_cuda;
    FOR_EACH (component, target->components) {
        if (component->has_cuda.state != NO)
            continue;
        /* Beside a CUDA build of another component, a CPU one is usually a dependency of something.
         * torch is the exception: whoever has it runs it. */
        Severity severity = !with_cuda                            ? SEVERITY_ERROR
                            : str_equal(component->name, "torch") ? SEVERITY_WARNING
                                                                  : SEVERITY_NOTE;
        Finding *finding = finding_add(
            judge, CAUSE_CPU_ONLY_BUILD, severity, CERTAIN, component->name,
            "%s is built for %s, without CUDA%s", component_title(judge->arena, component),
            component->accelerator ? component->accelerator : "the CPU",
            severity == SEVERITY_NOTE ? "; that matters only if you use it on the GPU" : "");
        finding_evidence(judge, finding, component->name, component->has_cuda.source,
                         "no CUDA support");
        remedy_other_build(
            judge, finding, component,
            str_format(judge->arena,
                       "Install a CUDA build of %s; no driver or toolkit can change this one",
                       component->name));
    }
}

static Finding *report_mismatch(Judge *judge, Severity severity, const Package *package,
                                const char *summary) {
    Finding *finding =
        finding_add(judge, CAUSE_PACKAGE_MISMATCH, severity, CERTAIN, package->name, "%s", summary);
    finding_evidence(judge, finding, package->name, package->source, "%s", package->release);
    return finding;
}

static const char *required_of(const Package *package, const char *name) {
    FOR_EACH (requirement, package->requirements)
        if (str_equal(requirement->name, name) && !requirement->optional && *requirement->specifier)
            return requirement->specifier;
    return NULL;
}

static bool is_prerelease(Arena *arena, const char *release) {
    PackageVersion version;
    return pep440_parse(arena, release, &version) && pep440_is_prerelease(&version);
}

/* What works together is decided by the numbers, which a nightly, a build from source and a
 * vendor's build share with their release. `by_series` disregards the third number too. */
static bool is_ruled_out(Arena *arena, const char *needs, const char *release, Version numbers,
                         bool by_series) {
    Specifier specifier = specifier_read(arena, needs);
    PackageVersion version;
    if (!version_known(numbers) ||
        (pep440_parse(arena, release, &version) && specifier_contains(arena, specifier, &version)))
        return false;
    FOR_EACH (clause, specifier) {
        clause->bound = pep440_of(arena, pep440_numbers(&clause->bound));
        clause->kind = clause->kind == CLAUSE_IDENTICAL ? CLAUSE_EQUAL : clause->kind;
        if (!clause->bound.numbers.count)
            return false;
    }
    if (by_series || numbers.count < 3)
        return specifier_series(arena, specifier, version_prefix(numbers, 2)) == NO;
    version = pep440_of(arena, version_prefix(numbers, 3));
    return !specifier_contains(arena, specifier, &version);
}

static const char *without_tag(Arena *arena, const char *release) {
    return str_slice(arena, release, strcspn(release, "+"));
}

/* The package's own metadata says best which torch it needs; the table serves where it is silent.
 */
static const char *torch_needed_by(Judge *judge, const Package *package) {
    const char *stated = required_of(package, "torch");
    return stated ? stated
                  : companion_needs(judge->knowledge, package->name,
                                    without_tag(judge->arena, package->release));
}

static void remedy_matching_companion(Judge *judge, Finding *finding, const Package *package,
                                      const Component *torch) {
    Arena *arena = judge->arena;
    const char *matching = companion_for(judge->knowledge, package->name, torch->version.value);
    /* No release of a companion is built against a nightly. */
    if (!matching || is_prerelease(arena, torch->release)) {
        finding_advice(
            judge, finding, 0,
            str_format(arena, "Install torch and %s together, in one command and from one index",
                       package->name),
            NULL);
        return;
    }
    Remedy remedy = {
        .kind = REMEDY_REINSTALL,
        .conda = package->from_conda,
        .component = torch,
        .summary = str_format(arena, "Install the %s that goes with this torch", package->name)};
    VEC_PUSH(arena, remedy.packages, str_format(arena, "%s==%s", package->name, matching));
    finding_remedy(judge, finding, remedy);
}

static Finding *judge_companion_version(Judge *judge, const Package *package,
                                        const Component *torch) {
    const char *needs = torch_needed_by(judge, package);
    if (!needs || !is_ruled_out(judge->arena, needs, torch->release, torch->version.value, true))
        return NULL;
    Finding *finding = report_mismatch(
        judge, SEVERITY_ERROR, package,
        str_format(judge->arena, "%s %s is built for torch %s, and torch is %s", package->name,
                   package->release, str_starts(needs, "==") ? needs + 2 : needs, torch->release));
    finding_evidence(judge, finding, "torch", torch->version.source, "%s", torch->release);
    return finding;
}

static Finding *judge_companion_build(Judge *judge, const Package *package,
                                      const Component *torch) {
    Version cuda = torch->cuda.value;
    Finding *finding = NULL;
    /* Each refuses to import beside another CUDA major; older ones, beside another minor. */
    bool strict = str_equal(package->name, "torchaudio")
                      ? version_below(version_parse(package->release), version_of(2, 11, 1)) &&
                            version_parse(package->release).part[0] >= 2
                      : version_below(version_parse(package->release), version_of(0, 13, -1)) &&
                            str_equal(package->name, "torchvision");
    if (version_compare(version_prefix(package->cuda, strict ? 2 : 1), cuda) != 0)
        finding = report_mismatch(
            judge, SEVERITY_ERROR, package,
            str_format(judge->arena, "%s %s is built for CUDA %s, and torch for CUDA %s",
                       package->name, package->release, package->cuda.text, cuda.text));
    else if (package->has_cuda == NO && torch->has_cuda.state == YES &&
             str_equal(package->name, "torchvision"))
        finding = report_mismatch(judge, SEVERITY_WARNING, package,
                                  "torchvision is a CPU build beside a CUDA torch, so its "
                                  "operators such as nms fail on the GPU");
    if (finding)
        evidence_of_build(judge, finding, torch);
    return finding;
}

static void judge_torch_companions(Judge *judge) {
    static const char *const companions[] = {"torchvision", "torchaudio", "torchtext", "xformers"};
    const Component *torch = target_component(&judge->facts->target, "torch");
    for (size_t i = 0; torch && i < ARRAY_COUNT(companions); i++) {
        const Package *package = target_package(&judge->facts->target, companions[i]);
        Finding *finding = package ? judge_companion_version(judge, package, torch) : NULL;
        finding = finding || !package ? finding : judge_companion_build(judge, package, torch);
        if (!finding)
            continue;
        finding->before_gpu = finding->severity == SEVERITY_ERROR;
        remedy_matching_companion(judge, finding, package, torch);
    }
}

static void report_jax_pair(Judge *judge, const Package *part, const Package *leader,
                            const char *specifier) {
    Finding *finding =
        report_mismatch(judge, SEVERITY_ERROR, part,
                        str_format(judge->arena, "%s %s does not go with %s %s", part->name,
                                   part->release, leader->name, leader->release));
    finding_evidence(judge, finding, leader->name, leader->source, "%s", leader->release);
    Remedy remedy = {.kind = REMEDY_INSTALL,
                     .summary = str_format(judge->arena, "Install the %s that goes with this %s",
                                           part->name, leader->name)};
    VEC_PUSH(judge->arena, remedy.packages,
             str_format(judge->arena, "%s%s", part->name, specifier));
    finding_remedy(judge, finding, remedy);
}

static void judge_jax(Judge *judge) {
    Arena *arena = judge->arena;
    const Target *target = &judge->facts->target;
    const Package *jax = target_package(target, "jax"), *jaxlib = target_package(target, "jaxlib");
    if (!jaxlib)
        return;
    Version version = version_parse(jaxlib->release);
    const char *needs = jax ? required_of(jax, "jaxlib") : NULL;
    if (jax && !needs)
        needs = str_format(arena, "<=%s", without_tag(arena, jax->release));
    if (needs && is_ruled_out(arena, needs, jaxlib->release, version, false))
        report_jax_pair(judge, jaxlib, jax, needs);
    FOR_EACH (plugin, target->packages)
        if (str_matches(plugin->name, "jax-cuda*-plugin") &&
            version_compare(version_prefix(version_parse(plugin->release), 3), version) != 0)
            report_jax_pair(judge, plugin, jaxlib,
                            str_format(arena, "==%s", without_tag(arena, jaxlib->release)));
}

/* Packages that install one module, so that each writes over the other's files. */
static void judge_rivals(Judge *judge, const char *name, const char *patterns) {
    Arena *arena = judge->arena;
    const Component *component = target_component(&judge->facts->target, name);
    StrList list = str_words(arena, patterns, " "), names = {0};
    VEC(const Package *) rivals = {0};
    FOR_EACH (pattern, list) {
        FOR_EACH (package, judge->facts->target.packages) {
            if (!str_matches(package->name, *pattern) ||
                (rivals.count && !str_equal(package->site, rivals.items[0]->site)))
                continue;
            VEC_PUSH(arena, rivals, package);
            VEC_PUSH(arena, names, package->name);
        }
    }
    if (rivals.count < 2)
        return;
    bool lost_cuda = component && component->has_cuda.state == NO;
    Finding *finding =
        finding_add(judge, CAUSE_PACKAGE_MISMATCH,
                    lost_cuda || str_equal(name, "cupy") ? SEVERITY_ERROR : SEVERITY_WARNING,
                    CERTAIN, name, "%s are installed together and write over each other's files%s",
                    str_enumerate(arena, names), lost_cuda ? "; the CPU one came last" : "");
    FOR_EACH (rival, rivals)
        finding_evidence(judge, finding, (*rival)->name, (*rival)->source, "%s", (*rival)->release);
    const Package *kept = rivals.items[0];
    FOR_EACH (rival, rivals)
        if (component && str_contains((*rival)->name,
                                      str_format(arena, "cuda%d", component->cuda.value.part[0])))
            kept = *rival;
    Remedy remedy = {.kind = REMEDY_REINSTALL,
                     .summary = "Remove them all, then install one",
                     .unwanted = names};
    VEC_PUSH(arena, remedy.packages, str_format(arena, "%s==%s", kept->name, kept->release));
    finding_remedy(judge, finding, remedy);
}

static bool is_to_be_removed(const Judge *judge, const Package *package) {
    FOR_EACH (finding, judge->findings)
        FOR_EACH (remedy, (*finding)->remedies)
            if ((*finding)->severity != SEVERITY_NOTE &&
                strlist_contains(remedy->unwanted, package->name))
                return true;
    return false;
}

/* These keep one folder and one file name from one CUDA major to the next. The bytes that won are
 * judged with the libraries; here the risk is named even where the right ones did. */
static void note_overwriting_wheels(Judge *judge) {
    static const char *const shared[] = {"nvidia-cudnn-cu*", "nvidia-nccl-cu*",
                                         "nvidia-cusparselt-cu*", "nvidia-nvshmem-cu*"};
    for (size_t i = 0; i < ARRAY_COUNT(shared); i++) {
        const Package *first = NULL;
        FOR_EACH (package, judge->facts->target.packages) {
            if (!str_matches(package->name, shared[i]))
                continue;
            if (first && str_equal(first->site, package->site) &&
                !is_to_be_removed(judge, package) &&
                version_parse(first->release).part[0] == version_parse(package->release).part[0]) {
                Finding *note =
                    report_mismatch(judge, SEVERITY_NOTE, first,
                                    str_format(judge->arena,
                                               "%s and %s write the same files, and only the one "
                                               "installed last is really there",
                                               first->name, package->name));
                finding_evidence(judge, note, package->name, package->source, "%s",
                                 package->release);
            }
            first = package;
        }
    }
}

void judge_packages(Judge *judge) {
    judge_cpu_only(judge);
    judge_torch_companions(judge);
    judge_jax(judge);
    judge_rivals(judge, "cupy", "cupy-cuda* cupy-rocm* cupy");
    judge_rivals(judge, "onnxruntime", "onnxruntime-gpu onnxruntime");
    note_overwriting_wheels(judge);
}
