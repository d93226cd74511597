#include "project/file.h"

#include "base/decode.h"
#include "base/path.h"
#include "project/toml.h"
#include "recipe/shell.h"
#include "recipe/yaml.h"

#include <string.h>

enum { LARGEST = 16 << 20, HEAD = 64 << 10, BYTES_OF_WORK = 128 };

static bool is_yaml(const char *path) {
    return matches_any(path, "*.yml *.yaml");
}

bool project_file_is_meant(const RecipeSource *source, const char *path) {
    const char *name = path_name(path);
    char *head = NULL;
    size_t length = 0;
    if (matches_any(name, "*.toml uv.lock poetry.lock pixi.lock environment.yml environment.yaml"))
        return true;
    if ((!is_yaml(name) && !str_ends(name, ".lock")) ||
        tree_read(source->tree, path, HEAD, &head, &length) != 0)
        return false;
    const char *text = decode_lines(source->arena, head, length);
    return str_contains(text, is_yaml(name) ? "dependencies:" : "[[package]]");
}

static const char *read_text(ProjectFile *file) {
    const RecipeSource *source = file->files->source;
    char *bytes = NULL;
    size_t length = 0;
    if (file->files->work > MOST_WORK)
        return "is one file too many";
    int error = tree_read(source->tree, file->path, LARGEST + 1, &bytes, &length);
    file->files->work += WORK_OF_FILE / 4 + length / BYTES_OF_WORK;
    if (error)
        return str_format(source->arena, "cannot be read: %s", strerror(error));
    if (length > LARGEST)
        return str_format(source->arena, "is larger than the %d MB that a project's file may be",
                          LARGEST >> 20);
    file->text = decode_lines(source->arena, bytes, length);
    return NULL;
}

static const char *check_version(Arena *arena, const char *stated, int known) {
    return version_parse(stated).part[0] > known
               ? str_format(arena, "has version %s of its format, and whycuda reads only %d",
                            version_parse(stated).text, known)
               : NULL;
}

static const char *recognise_toml(Arena *arena, ProjectFile *file) {
    const DataNode *root = file->root;
    if (data_text(root, "lock-version")) {
        file->format = FORMAT_PYLOCK;
        return check_version(arena, data_text(root, "lock-version"), 1);
    }
    if (data_text(root, "metadata.lock-version")) {
        file->format = FORMAT_POETRY_LOCK;
        return check_version(arena, data_text(root, "metadata.lock-version"), 2);
    }
    if (data_text(root, "version") && data_text(root, "requires-python")) {
        file->format = FORMAT_UV_LOCK;
        return check_version(arena, data_text(root, "version"), 1);
    }
    if (data_at(root, "workspace.channels") || data_at(root, "project.channels")) {
        file->format = FORMAT_PIXI;
        return NULL;
    }
    file->format = FORMAT_PYPROJECT;
    return data_get(root, "project") || data_get(root, "tool") || data_get(root, "build-system") ||
                   data_get(root, "dependency-groups")
               ? NULL
               : "is not a pyproject.toml or a pixi.toml, nor a lock of uv, Poetry or PEP 751";
}

static const char *parse(Arena *arena, ProjectFile *file) {
    if (str_equal(path_name(file->path), "pixi.lock"))
        return "is not read; name the pixi.toml or pyproject.toml beside it";
    if (!is_yaml(file->path)) {
        const char *problem = toml_read(arena, file->text, &file->root);
        return problem ? problem : recognise_toml(arena, file);
    }
    file->format = FORMAT_ENVIRONMENT;
    const char *problem = yaml_read(arena, file->text, &file->root);
    const DataNode *list = data_get(file->root, "dependencies");
    if (!problem && (!list || (list->text && !list->is_null)))
        return "has no list of dependencies, as conda's environment files do";
    return problem;
}

static const ProjectFile *open_once(ProjectFiles *files, const char *path, bool structured) {
    Arena *arena = files->source->arena;
    const char *key = str_format(arena, "%d%s", structured, path);
    ProjectFile *file = map_get(&files->files, key);
    if (file)
        return file;
    file = ARENA_NEW(arena, ProjectFile);
    *file = (ProjectFile){files, path, path_parent(arena, path)};
    file->problem = read_text(file);
    if (!file->problem && structured)
        file->problem = parse(arena, file);
    map_set(arena, &files->files, key, file);
    return file;
}

const ProjectFile *project_file_open(ProjectFiles *files, const char *path) {
    return open_once(files, path, true);
}

const ProjectFile *project_file_open_text(ProjectFiles *files, const char *path) {
    return open_once(files, path, false);
}

bool project_file_is_beside(const ProjectFile *file, const char *name) {
    const RecipeSource *source = file->files->source;
    return tree_exists(source->tree, path_join(source->arena, file->folder, name));
}

const ProjectFile *project_file_beside(const ProjectFile *file, const char *name) {
    const char *path = path_join(file->files->source->arena, file->folder, name);
    if (!project_file_is_beside(file, name))
        return NULL;
    return open_once(file->files, path, matches_any(name, "*.toml *.lock"));
}

const char *project_file_line(const ProjectFile *file, int line) {
    return str_format(file->files->source->arena, "line %d of %s", line, path_name(file->path));
}

const DataNode *project_file_pixi(const ProjectFile *file) {
    if (file->format == FORMAT_PIXI)
        return file->root;
    const DataNode *pixi = data_at(file->root, "tool.pixi");
    return data_get(pixi, "workspace") || data_get(pixi, "project") ? pixi : NULL;
}
