/* A project's file, opened: what kind it is, and the files beside it. */
#pragma once

#include "base/map.h"
#include "recipe/data.h"
#include "recipe/recipe.h"

typedef enum {
    FORMAT_PYPROJECT, /* also with the tables of uv, Poetry or pixi */
    FORMAT_PIXI,
    FORMAT_ENVIRONMENT, /* conda's */
    FORMAT_UV_LOCK,
    FORMAT_POETRY_LOCK,
    FORMAT_PYLOCK,
} ProjectFormat;

/* A file is read once for each Python and each extra, and may name others. So all that work is
 * counted, in entries, against one limit that is far above what real projects need. */
enum { MOST_WORK = 400000, WORK_OF_FILE = 2000 };

/* What all the files of one project share. Start with `{source}`. */
typedef struct {
    const RecipeSource *source;
    Map files;   /* by path */
    Map markers; /* by text */
    size_t work, passes;
} ProjectFiles;

typedef struct {
    ProjectFiles *files;
    const char *path, *folder;
    const char *problem; /* why it cannot be used, worded to follow its name; or NULL */
    const char *text;
    const DataNode *root; /* NULL for plain text */
    ProjectFormat format;
} ProjectFile;

static inline bool project_file_is_lock(const ProjectFile *file) {
    return file->format >= FORMAT_UV_LOCK;
}

/* Whether the file is meant as a project's, by its name and if need be its start. */
bool project_file_is_meant(const RecipeSource *source, const char *path);
/* Neither returns NULL. */
const ProjectFile *project_file_open(ProjectFiles *files, const char *path);
const ProjectFile *project_file_open_text(ProjectFiles *files, const char *path);
bool project_file_is_beside(const ProjectFile *file, const char *name);
/* NULL where the folder has no such file. */
const ProjectFile *project_file_beside(const ProjectFile *file, const char *name);
/* "line 3 of uv.lock". */
const char *project_file_line(const ProjectFile *file, int line);
/* The table with pixi's keys, or NULL where the file is not pixi's. */
const DataNode *project_file_pixi(const ProjectFile *file);
