/* One process's program, variables and mapped files. */
#include "collect/watch/process.h"
#include "base/path.h"
#include "knowledge/libraries.h"
#include "knowledge/packages.h"

#include <string.h>

enum { LARGEST_LIST = 1 << 20, LARGEST_MAPS = 32 << 20 };

static const char *proc_path(Arena *arena, const Watched *process, const char *name) {
    return str_format(arena, "/proc/%d/%s", process->pid, name);
}

static StrList read_list(Arena *scratch, const Watched *process, const char *name) {
    StrList list = {0};
    char *text = NULL;
    size_t length = 0;
    if (!tree_read(tree_of_host(scratch), proc_path(scratch, process, name), LARGEST_LIST, &text,
                   &length))
        for (size_t at = 0; at < length; at += strlen(text + at) + 1)
            VEC_PUSH(scratch, list, text + at);
    return list;
}

/* Python finds its environment from the name that it was started by, and so does this. NULL where
 * that name is not the executable's: a process may write over its arguments and variables. */
static const char *started_as(Arena *scratch, const Watched *process, Variables variables) {
    Tree *tree = tree_of_host(scratch);
    StrList words = read_list(scratch, process, "cmdline");
    const char *folder = tree_link_target(tree, proc_path(scratch, process, "cwd"));
    if (!words.count || !folder)
        return NULL;
    const char *name = words.items[0];
    StrList places =
        str_split(scratch, strchr(name, '/') ? "" : variables_get(variables, "PATH"), ":");
    FOR_EACH (place, places) {
        const char *path = path_join(scratch, path_join(scratch, folder, *place), name);
        const char *plain = path_normalize(scratch, path);
        if (str_equal(tree_real_path(tree, path), process->executable))
            return str_equal(tree_real_path(tree, plain), process->executable) ? plain : path;
    }
    return NULL;
}

static bool same_list(StrList a, StrList b) {
    bool same = a.count == b.count;
    for (size_t i = 0; same && i < a.count; i++)
        same = str_equal(a.items[i], b.items[i]);
    return same;
}

static void set_origin(Watched *process, const char *program, Variables variables) {
    process->program = str_copy(process->arena, program);
    process->variables = (Variables){0};
    FOR_EACH (variable, variables)
        VEC_PUSH(process->arena, process->variables, str_copy(process->arena, *variable));
}

/* False where the process has started the same executable anew, with other variables. */
static bool read_origin(Watched *process, const Watched *parent, Arena *scratch) {
    Variables variables = read_list(scratch, process, "environ");
    const char *program = started_as(scratch, process, variables);
    if (process->program)
        return !program || same_list(variables, process->variables);
    if (!program && parent && str_equal(parent->executable, process->executable))
        set_origin(process, parent->program, parent->variables);
    else
        set_origin(process, program ? program : process->executable, variables);
    return true;
}

static void note_mapped(Watched *process, Knowledge *knowledge, const char *path) {
    path = str_copy(process->arena, path);
    VEC_PUSH(process->arena, process->mapped, path);
    map_set(process->arena, &process->is_mapped, path, process);
    const char *name = path_name(path);
    process->has_driver |= str_starts(name, "libcuda.so");
    process->has_jit |= str_starts(name, "libnvidia-ptxjitcompiler.so");
    if (!process->has_cuda)
        process->has_cuda =
            is_framework_file(knowledge, path) || library_kind(knowledge, name).role > ROLE_DRIVER;
}

/* A line is "START-END PERMISSIONS OFFSET DEVICE INODE PATH". */
static void read_mappings(Watched *process, Knowledge *knowledge, Arena *scratch) {
    char *text = NULL;
    if (tree_read(tree_of_host(scratch), proc_path(scratch, process, "maps"), LARGEST_MAPS, &text,
                  NULL))
        return;
    for (char *end; (end = strchr(text, '\n')); text = end + 1) {
        *end = '\0';
        const char *path = strchr(text, '/');
        if (path && str_starts(strchr(text, ' '), " r-x") && !str_ends(path, " (deleted)") &&
            !map_get(&process->is_mapped, path))
            note_mapped(process, knowledge, path);
    }
}

bool watched_refresh(Watched *process, const Watched *parent, Arena *scratch) {
    const char *executable =
        tree_link_target(tree_of_host(scratch), proc_path(scratch, process, "exe"));
    if (!executable)
        return true;
    if (!process->executable) {
        process->executable = str_copy(process->arena, executable);
        process->is_python = str_starts(path_name(executable), "python");
    }
    bool replaced_on_disk = str_ends(executable, " (deleted)");
    if ((!replaced_on_disk && !str_equal(executable, process->executable)) ||
        !read_origin(process, parent, scratch))
        return false;
    read_mappings(process, knowledge_create(scratch), scratch);
    return true;
}
