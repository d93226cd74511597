#include "repair/proof.h"

#include "repair/job.h"
#include "report/outline.h"

static Findings faults_of(Arena *arena, const Diagnosis *diagnosis) {
    Findings faults = {0};
    FOR_EACH (root, diagnosis->findings) {
        Findings all = all_consequences(arena, *root);
        VEC_INSERT(arena, all, 0, *root);
        FOR_EACH (finding, all)
            if ((*finding)->severity != SEVERITY_NOTE)
                VEC_PUSH(arena, faults, *finding);
    }
    return faults;
}

static bool is_same(const char *a, const char *b) {
    return a == b || str_equal(a, b);
}

static bool is_removed_by(Arena *arena, const Fix *fix, const char *package) {
    bool removed = false;
    FOR_EACH (step, fix->steps)
        FOR_EACH (requirement, step->packages)
            if (str_equal(step_package_name(arena, step, *requirement), package))
                removed = step->kind == FIX_REMOVE;
    return removed;
}

static const Component *component_of(const Diagnosis *diagnosis, const char *package) {
    FOR_EACH (component, diagnosis->facts.target.components)
        if (str_equal(component->package, package))
            return component;
    return NULL;
}

const char *proof_of_no_gain(Arena *arena, const Diagnosis *before, const Finding *fault,
                             const Fix *fix, const Diagnosis *after) {
    Findings left = faults_of(arena, after);
    FOR_EACH (other, left)
        if ((*other)->cause == fault->cause && (*other)->severity <= fault->severity &&
            is_same((*other)->subject, fault->subject) &&
            is_same((*other)->package, fault->package))
            return str_format(arena, "the fault is still there: %s", (*other)->summary);
    /* A package that has gone has no faults either. */
    const Component *component = component_of(before, fault->package);
    if (component && !component_of(after, fault->package) &&
        !target_component(&after->facts.target, component->name) &&
        !is_removed_by(arena, fix, fault->package))
        return str_format(arena, "%s is no longer found", component->name);
    if (fault->severity == SEVERITY_WARNING && left.count >= faults_of(arena, before).count)
        return "there are no fewer faults";
    return NULL;
}

/* What goes wrong on the GPU could not show while its package did not even start. */
static bool accounts_for(const Finding *earlier, const Finding *error) {
    bool same_package = is_same(earlier->package, error->package);
    return earlier->severity == SEVERITY_ERROR &&
           ((earlier->cause == error->cause && same_package) ||
            (earlier->before_gpu && !error->before_gpu && (same_package || !error->package)));
}

const Finding *proof_of_harm(Arena *arena, const Diagnosis *before, const Diagnosis *after) {
    Findings earlier = faults_of(arena, before), now = faults_of(arena, after);
    FOR_EACH (error, now) {
        bool known = (*error)->severity != SEVERITY_ERROR;
        FOR_EACH (other, earlier)
            known |= accounts_for(*other, *error);
        if (!known)
            return *error;
    }
    return NULL;
}
