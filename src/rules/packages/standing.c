/* A fault is an error in what the user asked for or what that needs to start, and less in a part
 * that its host does without. The other rules judge each package as if it stood alone. */
#include "rules/rules.h"

static const Component *component_of(const Target *target, const Finding *finding) {
    FOR_EACH (component, target->components)
        if (str_equal(component->package, finding->package))
            return component;
    return NULL;
}

/* The same fault, at least as grave, in a framework. */
static Finding *like_in_framework(const Judge *judge, const Finding *finding) {
    FOR_EACH (other, judge->findings) {
        const Component *component =
            (*other)->cause == finding->cause && (*other)->severity <= finding->severity
                ? component_of(&judge->facts->target, *other)
                : NULL;
        if (component && !component->discovered)
            return *other;
    }
    return NULL;
}

static bool is_about_machine(Cause cause) {
    return cause_descriptor(cause)->misfit;
}

static bool has_company(const Target *target, const Component *component) {
    FOR_EACH (other, target->components)
        if (other != component && !other->dispensable && other->has_cuda.state == YES)
            return true;
    return false;
}

static Severity worst_allowed(const Judge *judge, const Component *component,
                              const Finding *finding) {
    const Traits *traits = component_traits(judge->knowledge, component);
    bool works_on_cpu = str_equal(traits->value[TRAIT_GPU], "optional") && !finding->before_gpu;
    if (component->standing_unknown && is_about_machine(finding->cause))
        return SEVERITY_WARNING;
    /* A part for some GPUs only is asked for on those alone. */
    if (component->dispensable)
        return works_on_cpu ||
                       (is_about_machine(finding->cause) && finding->cause != CAUSE_DRIVER_TOO_OLD)
                   ? SEVERITY_NOTE
                   : SEVERITY_WARNING;
    if (works_on_cpu && component->required_by)
        return SEVERITY_WARNING;
    return works_on_cpu && has_company(&judge->facts->target, component) ? SEVERITY_WARNING
                                                                         : SEVERITY_ERROR;
}

/* What else is wrong with a package shows only once it is whole again. */
static bool awaits_reinstall(const Judge *judge, const Finding *finding) {
    const Package *package = target_package(&judge->facts->target, finding->package);
    FOR_EACH (other, judge->findings)
        if (package && package->lost_files.count && finding->cause != CAUSE_LIBRARY_CORRUPT &&
            (*other)->cause == CAUSE_LIBRARY_CORRUPT && (*other)->severity == SEVERITY_ERROR &&
            str_equal((*other)->package, finding->package))
            return true;
    return false;
}

/* False where the finding is no longer to stand by itself. */
static bool weigh(Judge *judge, const Component *component, Finding *finding) {
    Finding *like = is_about_machine(finding->cause) ? like_in_framework(judge, finding) : NULL;
    bool is_note = finding->severity == SEVERITY_NOTE;
    finding->subject = component->package;
    if (awaits_reinstall(judge, finding) ||
        (component->standing_unknown &&
         component_traits(judge->knowledge, component)->value[TRAIT_MAY_LACK]))
        return false;
    if ((is_note && (component->host || component->dispensable)) ||
        (like && (is_note || component->dispensable)))
        return false;
    if (like && component->host) {
        VEC_PUSH(judge->arena, like->consequences, finding);
        return false;
    }
    Severity allowed = worst_allowed(judge, component, finding);
    if (finding->severity >= allowed)
        return true;
    finding->severity = allowed;
    if (component->dispensable && component->required_by)
        finding->summary = str_format(judge->arena, "%s; %s may do without it", finding->summary,
                                      component->required_by);
    return true;
}

void weigh_by_standing(Judge *judge) {
    Findings kept = {0};
    FOR_EACH (finding, judge->findings) {
        const Component *component = component_of(&judge->facts->target, *finding);
        if (!component || !component->discovered || weigh(judge, component, *finding))
            VEC_PUSH(judge->arena, kept, *finding);
    }
    judge->findings = kept;
}
