/* What the writers for the managers of projects share. */
#pragma once

#include "plan/project_edit.h"

/* Adds the words of `fixed`, which spaces separate. */
void words_add(Arena *arena, StrList *words, const char *fixed);
/* Adds both, unless the value is NULL. */
void words_add_option(Arena *arena, StrList *words, const char *option, const char *value);
void edit_run(ProjectEdit *edit, StrList words);
void edit_line(ProjectEdit *edit, const char *format, ...) PRINTF_LIKE(2);
/* Says where the lines that follow go, and where they end. */
void edit_begin_lines(ProjectEdit *edit);
void edit_end_lines(ProjectEdit *edit);
/* The name of the file, fit for a comment. */
const char *edit_file_name(const ProjectEdit *edit);
/* A string of TOML and of YAML, in which no shell finds anything to run either. */
const char *edit_string(Arena *arena, const char *text);
/* As it is where it can be a bare key or word, else such a string. */
const char *edit_word(Arena *arena, const char *text);
/* Its owner and its last folder: "example-cu126". */
const char *index_name(Arena *arena, const char *url);
/* Whether it is one of NVIDIA's, which serve any Python. */
bool is_library_wheel(const Addition *addition);
/* With a marker where it has no wheels for macOS, on which others may sync the same file. */
const char *addition_for_any_platform(Arena *arena, const Addition *addition,
                                      const char *requirement);
bool sections_equal(ProjectSection a, ProjectSection b);
/* For a manager that cannot overrule a package's requirements: says that a sync undoes these. */
void edit_run_despite_manager(ProjectEdit *edit, const char *manager);
void edit_remind_of_python(ProjectEdit *edit);
