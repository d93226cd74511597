#include "repair/requirements.h"

#include "packaging/dependency.h"

#include <string.h>

static bool is_met(Arena *arena, Inventory inventory, const Dependency *dependency) {
    const Installed *present = inventory_find(inventory, dependency->name, false);
    PackageVersion version;
    return present && (!pep440_parse(arena, present->release, &version) ||
                       specifier_contains(arena, dependency->specifier, &version));
}

static StrList requirement_lines(const Environment *environment, const Installed *package) {
    const char *line = installed_file(environment, package, "METADATA");
    const char *description = str_after(line, "\n\n");
    StrList lines = {0};
    while ((line = str_after(line, "\nRequires-Dist:")) && (!description || line < description))
        VEC_PUSH(environment->arena, lines,
                 str_slice(environment->arena, line, strcspn(line, "\r\n")));
    return lines;
}

UnmetList requirements_unmet(const Environment *environment, Inventory inventory, bool arm) {
    Arena *arena = environment->arena;
    MarkerEnvironment markers =
        marker_environment(false, arm ? YES : NO, environment->python.version.value);
    UnmetList unmet = {0};
    FOR_EACH (package, inventory) {
        /* What conda installs has conda's requirements, which its solver keeps. */
        if (str_equal(installed_by(environment, package), "conda"))
            continue;
        StrList lines = requirement_lines(environment, package);
        FOR_EACH (line, lines) {
            Dependency dependency;
            if (!dependency_parse(arena, *line, &dependency) &&
                marker_evaluate(arena, dependency.marker, &markers) == YES &&
                !is_met(arena, inventory, &dependency))
                VEC_PUSH(arena, unmet,
                         (Unmet){package->name, dependency.name,
                                 str_format(arena, "%s %s requires %s%s", package->name,
                                            package->release, dependency.name,
                                            specifier_text(arena, dependency.specifier))});
        }
    }
    return unmet;
}

const char *requirements_newly_unmet(UnmetList before, UnmetList after) {
    FOR_EACH (now, after) {
        bool known = false;
        FOR_EACH (then, before)
            known |= str_equal(then->package, now->package) && str_equal(then->needs, now->needs);
        if (!known)
            return now->words;
    }
    return NULL;
}
