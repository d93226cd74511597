#include "base/path.h"
#include "os/edit.h"
#include "repair/examine.h"
#include "repair/record.h"
#include "repair/requirements.h"

static bool is_known_release(Changes changes, const Installed *package) {
    bool named = false, known = false;
    FOR_EACH (change, changes) {
        if (change->conda != package->conda || !str_equal(change->name, package->name))
            continue;
        named = true;
        known |=
            str_equal(change->from, package->release) || str_equal(change->to, package->release);
    }
    return known || !named;
}

/* The old files, put over a release that came later, would make a mixture of the two. */
static const char *later_change(const Environment *environment, Changes changes) {
    Inventory present = inventory_of(environment);
    FOR_EACH (package, present) {
        bool has_known_twin = false;
        FOR_EACH (twin, present)
            has_known_twin |= !twin->outside && twin->conda == package->conda &&
                              str_equal(twin->name, package->name) &&
                              is_known_release(changes, twin);
        if (!package->outside && !has_known_twin)
            return str_format(environment->arena,
                              "%s %s has been installed since the fix, so nothing was changed; "
                              "remove it first, or delete %s to give up undoing",
                              package->name, package->release, environment->folder);
    }
    return NULL;
}

static const char *later_work(const Environment *environment) {
    enum { MOST_NAMED = 4 };
    Arena *arena = environment->arena;
    StrList paths = {0};
    const char *problem = record_later_work(environment, &paths);
    if (problem || !paths.count)
        return problem;
    if (paths.count > MOST_NAMED) {
        paths.items[MOST_NAMED - 1] = str_format(arena, "%zu more", paths.count - MOST_NAMED + 1);
        paths.count = MOST_NAMED;
    }
    return str_format(arena,
                      "undoing would destroy what has been written since the fix, so nothing was "
                      "changed: %s; move or uninstall that first, or delete %s to give up undoing",
                      str_enumerate(arena, paths), environment->folder);
}

static Changes reversed(Arena *arena, Changes changes) {
    Changes back = {0};
    FOR_EACH (change, changes)
        VEC_INSERT(arena, back, 0, (Change){change->name, change->to, change->from, change->conda});
    return back;
}

static const char *undo(const RepairRequest *request, const Environment *environment, bool arm) {
    Dialogue *dialogue = request->dialogue;
    Changes changes = {0};
    const char *problem = record_changes(environment, &changes);
    problem = problem ? problem : later_change(environment, changes);
    problem = problem ? problem : later_work(environment);
    if (problem)
        return problem;
    changes_show(
        dialogue,
        str_format(environment->arena, "Undoing the last fix of %s will:", environment->prefix),
        reversed(environment->arena, changes));
    if (!request->dry_run && !dialogue_can_agree(dialogue))
        return no_one_to_ask;
    if (request->dry_run || !dialogue_agrees(dialogue, "Undo it?")) {
        dialogue_say(dialogue, STYLE_PLAIN, NULL, "Nothing was changed.");
        return NULL;
    }
    UnmetList before = requirements_unmet(environment, inventory_of(environment), arm);
    problem = record_restore(environment, 0);
    if (problem)
        return problem;
    dialogue_say(dialogue, STYLE_GOOD, "Undone:", "all that the fix changed is as it was.");
    tree_renew(environment->tree);
    const char *unmet = requirements_newly_unmet(
        before, requirements_unmet(environment, inventory_of(environment), arm));
    if (unmet)
        dialogue_say(dialogue, STYLE_WARN, "Now unmet:", "%s.", unmet);
    return NULL;
}

const char *repair_undo(Arena *arena, const RepairRequest *request) {
    Diagnosis diagnosis;
    Environment environment;
    RepairRequest quiet = *request;
    quiet.check.probe.reach = PROBE_NOTHING;
    const char *problem = examine(arena, &quiet, &diagnosis, &environment);
    if (problem)
        return problem;
    bool visited = environment.folder && tree_exists(environment.tree, environment.folder);
    problem = visited || !environment.prefix ? environment_refusal(&environment) : NULL;
    if (!problem && visited && !request->dry_run && dialogue_can_agree(request->dialogue))
        problem = environment_lock(&environment);
    if (environment.lock.held) /* what a kill has left behind */
        (void)os_remove_tree(path_join(arena, environment.folder, "work"));
    if (!problem && record_rounds(&environment)) {
        problem = undo(request, &environment, diagnosis.facts.host.platform.arm);
    } else if (!problem) {
        problem = environment.lock.held ? record_discard(&environment) : NULL;
        dialogue_say(request->dialogue, STYLE_PLAIN, NULL,
                     "There is nothing to undo: no change of %s is on record.", environment.prefix);
    }
    environment_unlock(&environment);
    return problem;
}
