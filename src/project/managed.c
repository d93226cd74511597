#include "project/managed.h"

#include "base/path.h"
#include "project/origin.h"

static void declare(Arena *arena, Project *project, Map *seen, const Listing *listing) {
    FOR_EACH (listed, listing->packages) {
        const char *key = str_format(arena, "%d%s", listed->conda, listed->name);
        if (listed->limits || map_get(seen, key) || strlist_contains(listing->own, listed->name))
            continue;
        map_set(arena, seen, key, project);
        VEC_PUSH(arena, project->packages,
                 (ProjectPackage){listed->name, .conda = listed->conda, .declared = true,
                                  .has_source = listed->has_source || listed->url,
                                  .has_marker = listed->has_marker, .section = listed->section,
                                  .chooses = listed_chooses(listed), .extras = listed->extras});
    }
}

bool project_of_file(const ProjectFile *file, Manager manager, ListingChoice choice,
                     Project *project) {
    Arena *arena = file->files->source->arena;
    Listing usual = listing_read(file, choice);
    choice.everything = !project_file_pixi(file);
    Listing all = listing_read(file, choice);
    Map seen = {0};
    *project = (Project){manager, file->path, .platform = all.platform};
    if (manager == MANAGER_UV || manager == MANAGER_POETRY)
        project->oldest_python =
            version_prefix(specifier_floor(specifier_read(arena, all.pythons.text)), 2);
    if (manager == MANAGER_PIXI && choice.chosen.count)
        project->environment = choice.chosen.items[0];
    if (manager == MANAGER_UV && !data_get(file->root, "project") && all.own.count)
        project->member = all.own.items[0];
    declare(arena, project, &seen, &usual);
    declare(arena, project, &seen, &all);
    return !all.problem;
}

static Manager manager_of(const ProjectFile *file) {
    if (file->format == FORMAT_ENVIRONMENT)
        return MANAGER_CONDA;
    if (file->format == FORMAT_PYLOCK)
        return MANAGER_PYLOCK;
    if (project_file_pixi(file))
        return MANAGER_PIXI;
    if (project_file_is_lock(file))
        return file->format == FORMAT_UV_LOCK ? MANAGER_UV : MANAGER_POETRY;
    if (project_file_is_beside(file, "uv.lock") || data_at(file->root, "tool.uv"))
        return MANAGER_UV;
    return project_file_is_beside(file, "poetry.lock") || data_at(file->root, "tool.poetry")
               ? MANAGER_POETRY
               : MANAGER_UV;
}

Python python_of_selection(const Selection *selection) {
    static const Installer installers[] = {[MANAGER_UV] = INSTALLER_UV,
                                           [MANAGER_PIXI] = INSTALLER_PIXI,
                                           [MANAGER_CONDA] = INSTALLER_CONDA,
                                           [MANAGER_PYLOCK] = INSTALLER_PIP};
    const ProjectFile *file = selection->listing.file;
    Manager manager = manager_of(file);
    Python python = {.version = selection->python, .installer = installers[manager]};
    const char *path = manager == MANAGER_PYLOCK || !project_file_is_lock(file)
                           ? file->path
                           : path_join(selection->listing.arena, file->folder, "pyproject.toml");
    python.project = (Project){manager, path};
    if (manager != MANAGER_PYLOCK)
        project_of_file(project_file_open(file->files, path), manager, selection->listing.choice,
                        &python.project);
    return python;
}

typedef struct {
    Arena *arena;
    Project *project;
    Map installed; /* Package */
    Map reached;   /* ProjectPackage */
    VEC(ProjectPackage *) queue;
} Relating;

static void reach(Relating *relating, ProjectPackage package) {
    ProjectPackage *kept = arena_copy(relating->arena, &package, sizeof package);
    const Package *installed = map_get(&relating->installed, package.name);
    kept->release = installed ? installed->release : NULL;
    map_set(relating->arena, &relating->reached, package.name, kept);
    VEC_PUSH(relating->arena, relating->queue, kept);
}

static void follow(Relating *relating, const ProjectPackage *from) {
    const Package *installed = map_get(&relating->installed, from->name);
    if (!installed)
        return;
    FOR_EACH (requirement, installed->requirements) {
        const Package *needed = map_get(&relating->installed, requirement->name);
        if (requirement->optional)
            continue;
        if (!map_get(&relating->reached, requirement->name))
            reach(relating,
                  (ProjectPackage){requirement->name, .conda = needed && needed->from_conda,
                                   .section = from->section});
        ProjectPackage *to = map_get(&relating->reached, requirement->name);
        VEC_PUSH(relating->arena, to->demands, (Demand){from->name, requirement->specifier});
    }
}

static bool is_usual(const ProjectPackage *package) {
    return !package->section.extra && !package->section.group && !package->section.member;
}

/* What is in the main list is followed first, since it needs no option to be synced. */
void project_relate(Arena *arena, Target *target) {
    Relating relating = {arena, &target->python.project};
    Project *project = relating.project;
    size_t done = 0;
    if (!project->manager)
        return;
    for (size_t i = target->packages.count; i-- > 0;)
        map_set(arena, &relating.installed, target->packages.items[i].name,
                &target->packages.items[i]);
    FOR_EACH (package, project->packages)
        reach(&relating, *package);
    size_t declared = relating.queue.count;
    for (int usual = 1; usual >= 0; usual--) {
        for (size_t i = 0; i < declared; i++)
            if (is_usual(relating.queue.items[i]) == usual)
                follow(&relating, relating.queue.items[i]);
        for (done = done > declared ? done : declared; done < relating.queue.count; done++)
            follow(&relating, relating.queue.items[done]);
    }
    project->packages.count = 0;
    FOR_EACH (each, relating.queue) {
        const Package *installed = map_get(&relating.installed, (*each)->name);
        if ((*each)->declared ||
            (installed ? !installed->unrelated : str_starts((*each)->name, "nvidia-")))
            VEC_PUSH(arena, project->packages, **each);
    }
}
