#include "repair/programs.h"

#include "base/path.h"

#include <string.h>

/* A relative entry would make the working directory's files programs. */
static const char *on_path(const Environment *environment, const char *name) {
    StrList folders =
        str_words(environment->arena, variables_get(environment->variables, "PATH"), ":");
    VEC_PUSH(environment->arena, folders, environment_path(environment, "bin"));
    FOR_EACH (folder, folders) {
        const char *path =
            **folder == '/' ? tree_find_program(environment->tree, *folder, name) : NULL;
        if (path)
            return path;
    }
    return NULL;
}

bool program_has_pip(const Environment *environment) {
    FOR_EACH (entry, environment->python.search_path)
        if (tree_exists(environment->tree,
                        path_join(environment->arena, *entry, "pip/__main__.py")))
            return true;
    return false;
}

const char *program_uv(const Environment *environment) {
    return environment->python.installer == INSTALLER_UV || !program_has_pip(environment)
               ? on_path(environment, "uv")
               : NULL;
}

/* A shell that is set up for them has a function of that name, and the program in a variable. */
static const char *conda_named(const Environment *environment, const char *name) {
    static const char *const variables[] = {"CONDA_EXE", "MAMBA_EXE"};
    for (size_t i = 0; i < ARRAY_COUNT(variables); i++) {
        const char *path = variables_get(environment->variables, variables[i]);
        if (str_starts(path, "/") && str_equal(path_name(path), name) &&
            tree_exists(environment->tree, path))
            return path;
    }
    return on_path(environment, name);
}

/* The first word of the last line "# cmd: /opt/conda/bin/mamba install ...". */
static const char *last_used(const Environment *environment) {
    const char *last = "";
    const char *history =
        tree_text(environment->tree, environment_path(environment, "conda-meta/history"));
    while ((history = str_after(history, "# cmd: ")))
        last = history;
    return path_name(str_slice(environment->arena, last, strcspn(last, " \n")));
}

const char *program_conda(const Environment *environment) {
    static const char *const names[] = {"conda", "mamba", "micromamba"};
    const char *used = last_used(environment), *found = NULL;
    for (size_t i = 0; i < ARRAY_COUNT(names); i++) {
        const char *path = conda_named(environment, names[i]);
        found = path && (!found || str_equal(names[i], used)) ? path : found;
    }
    return found;
}
