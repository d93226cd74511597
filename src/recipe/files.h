/* The files of an image that is not built: which can be read, and which matter when they change. */
#pragma once

#include "recipe/step.h"

typedef enum {
    PLACE_HARMLESS,
    PLACE_PACKAGES,  /* among Python's */
    PLACE_LIBRARIES, /* CUDA's, or those that it needs */
    PLACE_ABOVE,     /* a folder that holds such places */
    PLACE_PROGRAMS,  /* a folder that may hold python and pip */
    PLACE_PYTHON,    /* one of those two */
    PLACE_SEARCH,    /* the loader's configuration */
    PLACE_PIP,       /* pip's configuration */
    PLACE_UV,        /* uv's */
    PLACE_START_UP,  /* what a shell reads first */
} Place;

/* Absolute and normal. What is not known of it has become `*`. */
const char *step_path(const Step *step, const char *text);
Place step_place(const Step *step, const char *path);
/* The file or folder of the build context that the image has at `path`, or NULL. */
const char *step_context_path(const Step *step, const char *path);
Content step_read(const Step *step, const char *path);

/* Each takes a step_path(), and doubts what the change could touch. */
void step_write(const Step *step, const char *path, Content content, bool appends);
void step_delete(const Step *step, const char *path);
/* Files that are not known are added to a folder, or below it. */
void step_fill(const Step *step, const char *folder);
/* Some user may no longer read what is at `path`. */
void step_restrict(const Step *step, const char *path);
/* Puts a file or the content of a folder of the build context at `path`. */
void step_copy_in(const Step *step, const char *from, const char *path);
/* The same from another stage, or from an image where `other` is NULL. */
void step_copy_from(const Step *step, const Stage *other, const char *from, const char *path);
/* Hides what the image has at `path` under `from`, which is NULL where it is not known. */
void step_mount(const Step *step, const char *from, const char *path);

/* file_commands.c: the effects of data/recipe_commands.tsv. `valued`: the options with a value. */
void step_changes_files(const Step *step, const char *valued, bool deletes);
void step_copies_files(const Step *step, const char *valued);
/* `naming`: the options whose value is a file that is written. */
void step_writes_output(const Step *step, const char *naming);
void step_changes_access(const Step *step);
void step_downloads(const Step *step, const char *valued);
void step_unpacks(const Step *step, const char *folder_options);
void step_finds(const Step *step);
/* A link, or an alternative, makes `path` stand for `target`. */
void step_link(const Step *step, const char *target, const char *path, bool replaces);

/* sed.c, git.c */
void step_edits_files(const Step *step);
void step_git(const Step *step, const char *valued);
