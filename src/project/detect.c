/* Whether a file manages an environment. Where that is unsure, none does. */
#include "base/path.h"
#include "project/managed.h"
#include "recipe/shell.h"

#include <jansson.h>
#include <string.h>

typedef struct {
    const RecipeSource *source;
    Arena *arena;
    Python *python;
    ProjectFiles files;
    ListingChoice choice;
} Search;

static bool has(const Search *search, const char *folder, const char *name) {
    return tree_exists(search->source->tree, path_join(search->arena, folder, name));
}

/* NULL where there is none that can be read. */
static const ProjectFile *open_in(Search *search, const char *folder, const char *name) {
    const char *path = path_normalize(search->arena, path_join(search->arena, folder, name));
    const ProjectFile *file =
        has(search, folder, name) ? project_file_open(&search->files, path) : NULL;
    return file && !file->problem ? file : NULL;
}

static const char *working_folder(const Search *search) {
    return path_normalize(search->arena, tree_absolute(search->source->tree, "."));
}

/* Extras that exclude each other are mostly named after the build that they install. */
static void guess_extra(Search *search, const ProjectFile *file) {
    Arena *arena = search->arena;
    DataEntries extras = data_entries(data_at(file->root, "project.optional-dependencies"));
    if (!data_at(file->root, "tool.uv.conflicts"))
        return;
    FOR_EACH (extra, extras) {
        ListingChoice choice = search->choice;
        choice.chosen = str_words(arena, normal_name(arena, extra->key), "");
        Listing listing = listing_read(file, choice);
        FOR_EACH (listed, listing.packages) {
            StrList parts = str_words(arena, listed->section.extra ? listed->index : NULL, "/");
            const char *pattern =
                parts.count ? str_format(arena, "lib/python*/site-packages/%s-*+%s.dist-info",
                                         listed->name, parts.items[parts.count - 1])
                            : NULL;
            if (pattern && listing_charge(&listing, WORK_OF_FILE) &&
                tree_glob_in(search->source->tree, search->python->prefix, pattern).count) {
                search->choice = choice;
                return;
            }
        }
    }
}

static bool take(Search *search, const ProjectFile *file, Manager manager) {
    Project project;
    if (file && manager == MANAGER_UV)
        guess_extra(search, file);
    if (!file || !project_of_file(file, manager, search->choice, &project))
        return false;
    search->python->project = project;
    return true;
}

/* Beside two locks, the tool that made the environment is the one in use. */
static bool find_beside(Search *search) {
    const char *prefix = search->python->prefix, *folder = path_parent(search->arena, prefix);
    if (!str_equal(path_name(prefix), ".venv"))
        return false;
    bool uv = has(search, folder, "uv.lock"), poetry = has(search, folder, "poetry.lock");
    const ProjectFile *file = uv || poetry ? open_in(search, folder, "pyproject.toml") : NULL;
    if (uv && (!poetry || search->python->installer == INSTALLER_UV))
        return file && !str_equal(data_text(file->root, "tool.uv.managed"), "false") &&
               take(search, file, MANAGER_UV);
    return take(search, file, MANAGER_POETRY);
}

/* Poetry calls it NAME-HASH-py3.12, with eight characters for the hash of the project's path. */
static bool is_poetry_name(Search *search, const ProjectFile *file, const char *environment) {
    enum { HASH = 8, LONGEST_NAME = 42 };
    const char *name = data_text(file->root, "project.name");
    name = normal_name(search->arena, name ? name : data_text(file->root, "tool.poetry.name"));
    name = name ? name : "non-package-mode";
    size_t length = strnlen(name, LONGEST_NAME);
    return strlen(environment) > length + HASH + 1 && !strncmp(environment, name, length) &&
           environment[length] == '-' && str_starts(environment + length + HASH + 1, "-py3.");
}

static bool take_poetry(Search *search, const char *folder) {
    const ProjectFile *file =
        has(search, folder, "poetry.lock") ? open_in(search, folder, "pyproject.toml") : NULL;
    return file && is_poetry_name(search, file, path_name(search->python->prefix)) &&
           take(search, file, MANAGER_POETRY);
}

/* The project's own package leads to its folder. Without one, the working directory is taken for
 * that, unless another project of the same name has an environment too. */
static bool find_poetry_cached(Search *search) {
    enum { HASH = 8, MOST_ENTRIES = 16 };
    Arena *arena = search->arena;
    const char *prefix = search->python->prefix, *name = path_name(prefix);
    const char *suffix = strrchr(name, '-');
    if (!str_starts(suffix, "-py3.") || suffix - name <= HASH + 1)
        return false;
    size_t tried = 0;
    FOR_EACH (entry, search->python->search_path)
        if (!path_within(*entry, prefix) && ++tried <= MOST_ENTRIES &&
            (take_poetry(search, *entry) || take_poetry(search, path_parent(arena, *entry))))
            return true;
    StrList namesakes =
        tree_glob_in(search->source->tree, path_parent(arena, prefix),
                     str_format(arena, "%.*s*-py3.*", (int)(suffix - name - HASH), name));
    FOR_EACH (other, namesakes)
        if (strncmp(path_name(*other), name, (size_t)(suffix - name)) != 0)
            return false;
    return take_poetry(search, working_folder(search));
}

static bool take_pixi(Search *search, const char *folder, const char *environment) {
    const ProjectFile *file = open_in(search, folder, "pixi.toml");
    file = file ? file : open_in(search, folder, "pyproject.toml");
    if (!str_equal(environment, "default"))
        search->choice.chosen = str_words(search->arena, environment, "");
    return file && project_file_pixi(file) && take(search, file, MANAGER_PIXI);
}

/* An environment that is kept apart from its workspace records where that is. */
static bool find_pixi(Search *search) {
    Arena *arena = search->arena;
    const char *prefix = search->python->prefix, *holder = path_parent(arena, prefix);
    if (str_ends(holder, "/.pixi/envs"))
        return take_pixi(search, path_parent(arena, path_parent(arena, holder)), path_name(prefix));
    const char *text = tree_text(search->source->tree, path_join(arena, prefix, "conda-meta/pixi"));
    json_t *record = text ? json_loads(text, 0, NULL) : NULL;
    const char *manifest = json_string_value(json_object_get(record, "manifest_path"));
    manifest = manifest ? str_copy(arena, manifest) : NULL;
    json_decref(record);
    if (!matches_any(manifest, "/*/pixi.toml /*/pyproject.toml") ||
        !take_pixi(search, path_parent(arena, manifest), path_name(prefix)))
        return false;
    search->python->installer = INSTALLER_PIXI;
    return true;
}

/* The last file of which conda's history says that it made or updated the environment; or NULL. */
static const char *file_in_history(const Search *search) {
    Arena *arena = search->arena;
    const char *history = tree_text(search->source->tree,
                                    path_join(arena, search->python->prefix, "conda-meta/history"));
    const char *found = NULL;
    for (const char *at = history; (at = str_after(at, "# cmd:"));) {
        size_t length = strcspn(at, "\r\n");
        StrList words = str_words(arena, str_slice(arena, at, length), " =");
        bool named = false;
        at += length;
        FOR_EACH (word, words)
            if (matches_any(*word, "*.yml *.yaml")) {
                found = *word;
                named = true;
            }
        if (!named && words.count > 1 && strlist_contains(words, "create") &&
            (str_ends(words.items[0], "conda-env") || str_equal(words.items[1], "env")))
            found = "environment.yml";
    }
    return found;
}

static bool take_conda(Search *search, const char *folder, const char *name, bool must_be_named) {
    const ProjectFile *file = open_in(search, folder, name);
    const char *stated = file ? data_text(file->root, "name") : NULL;
    return file && (!must_be_named || str_equal(stated, path_name(search->python->prefix))) &&
           take(search, file, MANAGER_CONDA);
}

/* The history does not say in which folder a command ran. So a relative name counts beside the
 * environment, or in the working directory where that file has the environment's name. */
static bool find_conda(Search *search) {
    const char *prefix = search->python->prefix, *holder = path_parent(search->arena, prefix);
    const char *recorded = file_in_history(search), *here = working_folder(search);
    if (has(search, prefix, "condabin") && !str_equal(path_name(holder), "envs"))
        return false;
    if (recorded &&
        (take_conda(search, holder, recorded, false) || take_conda(search, here, recorded, true)))
        return true;
    return str_equal(path_name(holder), "envs") &&
           (take_conda(search, here, "environment.yml", true) ||
            take_conda(search, here, "environment.yaml", true));
}

void project_describe(const RecipeSource *source, Python *python) {
    Search search = {source,
                     source->arena,
                     python,
                     {source},
                     .choice.python = version_prefix(python->version.value, 2)};
    if (!python->prefix)
        return;
    search.choice.arm = python->installer >= INSTALLER_CONDA &&
                        has(&search, python->prefix, "aarch64-conda-linux-gnu");
    if (python->installer < INSTALLER_CONDA) {
        if (!find_beside(&search))
            find_poetry_cached(&search);
    } else if (!find_pixi(&search) && python->installer == INSTALLER_CONDA) {
        find_conda(&search);
    }
}
