/* Packages that must match and do not. */
#include "knowledge/extensions.h"
#include "packaging/specifier.h"
#include "rules/packages/stack.h"
#include "rules/rules.h"

#include <string.h>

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

/* The package's own metadata says best which release it needs; the table serves where it is silent.
 */
static const char *release_needed_by(Judge *judge, const Package *package, const Component *host) {
    const char *stated = required_of(package, host->name);
    /* Any other package that states none is someone's own build, for the framework at hand. */
    bool released_in_step =
        package_traits(judge->knowledge, package->name, package->release)->value[TRAIT_COMPANION];
    return stated || !released_in_step
               ? stated
               : companion_needs(judge->knowledge, package->name,
                                 without_tag(judge->arena, package->release));
}

static void remedy_matching_companion(Judge *judge, Finding *finding, const Package *package,
                                      const Component *host) {
    Arena *arena = judge->arena;
    if (is_extension(judge->knowledge, package->name)) {
        finding_remedy(
            judge, finding,
            (Remedy){.kind = REMEDY_REBUILD,
                     .summary = str_format(arena, "Install the %s and the %s that go together",
                                           package->name, host->name),
                     .packages = str_words(arena, package->name, "")});
        return;
    }
    const char *matching = companion_for(judge->knowledge, package->name, host->version.value);
    /* No release of a companion is built against a nightly. */
    if (!matching || is_prerelease(arena, host->release)) {
        finding_advice(judge, finding, 0,
                       str_format(arena,
                                  "Install %s and %s together, in one command and from one index",
                                  host->name, package->name),
                       NULL);
        return;
    }
    Remedy remedy = {.kind = REMEDY_REINSTALL,
                     .conda = package->from_conda,
                     .component = host,
                     .summary = str_format(arena, "Install the %s that goes with this %s",
                                           package->name, host->name)};
    VEC_PUSH(arena, remedy.packages, str_format(arena, "%s==%s", package->name, matching));
    finding_remedy(judge, finding, remedy);
}

static Finding *judge_companion_version(Judge *judge, const Package *package,
                                        const Component *host) {
    const char *needs = release_needed_by(judge, package, host);
    if (!needs || !host->release ||
        !is_ruled_out(judge->arena, needs, host->release, host->version.value, true))
        return NULL;
    Finding *finding = report_mismatch(
        judge, SEVERITY_ERROR, package,
        str_format(judge->arena, "%s %s is built for %s %s, and %s is %s", package->name,
                   package->release, host->name, str_starts(needs, "==") ? needs + 2 : needs,
                   host->name, host->release));
    finding_evidence(judge, finding, host->name, host->version.source, "%s", host->release);
    return finding;
}

/* A companion refuses to import beside another CUDA major; some do beside another minor. */
static Finding *judge_companion_build(Judge *judge, const Package *package, const Traits *traits,
                                      const Component *host) {
    Version cuda = host->cuda.value;
    Finding *finding = NULL;
    if (version_compare(version_prefix(package->cuda, traits->value[TRAIT_CUDA_MINOR] ? 2 : 1),
                        cuda) != 0)
        finding = report_mismatch(
            judge, SEVERITY_ERROR, package,
            str_format(judge->arena, "%s %s is built for CUDA %s, and %s for CUDA %s",
                       package->name, package->release, package->cuda.text, host->name, cuda.text));
    else if (package->has_cuda == NO && host->has_cuda.state == YES &&
             traits->value[TRAIT_GPU_OPERATORS])
        finding = report_mismatch(
            judge, SEVERITY_WARNING, package,
            str_format(
                judge->arena,
                "%s is a CPU build beside a CUDA %s, so its operators such as %s fail on the GPU",
                package->name, host->name, traits->value[TRAIT_GPU_OPERATORS]));
    if (finding)
        evidence_of_build(judge, finding, host);
    return finding;
}

static void judge_companion(Judge *judge, const Package *package, const Traits *traits) {
    const Target *target = &judge->facts->target;
    const Component *own = target_component(target, package->name);
    const char *companion_of = traits->value[TRAIT_COMPANION];
    const Component *host = target_component(target, companion_of ? companion_of
                                                     : own        ? own->host
                                                                  : NULL);
    Finding *finding = host ? judge_companion_version(judge, package, host) : NULL;
    if (!finding && host && companion_of)
        finding = judge_companion_build(judge, package, traits, host);
    if (!finding)
        return;
    finding->before_gpu = finding->severity == SEVERITY_ERROR;
    remedy_matching_companion(judge, finding, package, host);
}

static void report_pair(Judge *judge, const Package *part, const Package *leader,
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

/* Where it does not say which releases of its part it takes, it takes none after its own. */
static void judge_leader(Judge *judge, const Package *leader, const Package *part) {
    Arena *arena = judge->arena;
    const char *needs = required_of(leader, part->name);
    needs = needs ? needs : str_format(arena, "<=%s", without_tag(arena, leader->release));
    if (is_ruled_out(arena, needs, part->release, version_parse(part->release), false))
        report_pair(judge, part, leader, needs);
}

static void judge_follower(Judge *judge, const Package *part, const Package *leader) {
    if (version_compare(version_prefix(version_parse(part->release), 3),
                        version_parse(leader->release)) != 0)
        report_pair(judge, part, leader,
                    str_format(judge->arena, "==%s", without_tag(judge->arena, leader->release)));
}

/* Between GPU packages that are not built on each other, a pin may be stricter than need be. */
static void judge_loose_pins(Judge *judge, const Package *package) {
    const Target *target = &judge->facts->target;
    const Component *own = target_component(target, package->name);
    FOR_EACH (requirement, package->requirements) {
        const Component *other =
            own && own->discovered && *requirement->specifier && !requirement->optional
                ? target_component(target, requirement->name)
                : NULL;
        if (!other || !other->release || other->dispensable || str_equal(other->name, own->host) ||
            !is_ruled_out(judge->arena, requirement->specifier, other->release,
                          other->version.value, true))
            continue;
        Finding *finding = report_mismatch(
            judge, SEVERITY_WARNING, package,
            str_format(judge->arena, "%s %s requires %s%s, and %s is installed", package->name,
                       package->release, other->name, requirement->specifier, other->release));
        finding_evidence(judge, finding, other->name, other->version.source, "%s", other->release);
        finding_advice(judge, finding, 0,
                       str_format(judge->arena, "Install %s and %s together, in one command",
                                  package->name, other->name),
                       NULL);
    }
}

void judge_pins(Judge *judge) {
    const Target *target = &judge->facts->target;
    FOR_EACH (package, target->packages) {
        if (package->unrelated || target_package(target, package->name) != package)
            continue;
        const Traits *traits = package_traits(judge->knowledge, package->name, package->release);
        const Package *part = target_package(target, traits->value[TRAIT_LEADS]);
        const Package *leader = target_package(target, traits->value[TRAIT_FOLLOWS]);
        judge_companion(judge, package, traits);
        judge_loose_pins(judge, package);
        if (part)
            judge_leader(judge, package, part);
        if (leader)
            judge_follower(judge, package, leader);
    }
}
