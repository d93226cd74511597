/* One command of a recipe, and what it does to the stage. A command is understood, or the tables
 * know it to be harmless, or it ends in step_doubt(). */
#pragma once

#include "recipe/stage.h"

typedef struct {
    const RecipeFile *file;
    Stage *stage;
    Variables variables;
    const char *workdir, *previous_workdir;
    Words words; /* from the program's name on */
    int line;
    Words arguments; /* of the script that it stands in */
    Content input;
    Words feeder; /* the command that writes its input */
    bool conditional;
    int depth;       /* of shells and scripts */
    size_t *jobs;    /* counts the programs that the container starts; NULL while it is built */
    bool beside_job; /* as a health check runs */
} Step;

/* A step of the stage's build, without a command yet. */
Step step_of(const RecipeFile *file, Stage *stage, int line);

static inline Arena *step_arena(const Step *step) {
    return step->file->source->arena;
}

static inline const char *step_source(const Step *step) {
    return recipe_line(step->file, step->line);
}

static inline bool step_has_word(const Step *step, const char *patterns) {
    return words_find(step->words, patterns) < step->words.count;
}

#define step_doubt(step, changes, ...)                                                             \
    stage_doubt(step_arena(step), (step)->stage, changes, step_source(step), __VA_ARGS__)

/* The value of the last option that matches, given as `-o VALUE` or `--option=VALUE`; or NULL. */
const char *step_option(const Step *step, const char *patterns);
/* The words after the program's name, less options and the values of those in `valued`. */
Words step_operands(const Step *step, const char *valued);

/* script.c. `shell` keeps what outlasts the commands: variables and the working directory. */
void step_run_script(Step *shell, Content script);
void step_run_words(Step *shell, Words words);
/* sh, bash, su and their like. */
void step_run_shell(const Step *step);
/* A program that is given by its path and that the tables do not know. */
void step_run_file(const Step *step);

/* commands.c */
void step_run_program(const Step *step);
/* A program that could do anything. Where the container starts it, it is the job. */
void step_run_unknown(const Step *step);

/* compiling.c */
void step_compiles(const Step *step, Cited what);
/* Whether an option of the step, or of `more` (which may be NULL), switches a CUDA build on. */
bool step_asks_for_cuda(const Step *step, const char *more);
/* Whether a Python project that the step builds is told to compile its CUDA code. */
bool step_builds_extension(const Step *step);

/* python.c */
void step_python(const Step *step);
void step_pip(const Step *step);
void step_uv(const Step *step);
/* What tells one Python environment from another, by its folder. NULL is the system's. */
const char *environment_name(Arena *arena, const char *folder);
bool same_environment(const char *a, const char *b);
/* The environment that `python` would be taken from. */
const char *step_active_environment(const Step *step);
/* The environment of the step's program. */
const char *step_environment(const Step *step);
void step_activate(Step *step, const char *folder);
void step_make_environment(const Step *step, const char *folder);
/* Installs a framework, beside which another environment may hold the same one. */
void step_install(const Step *step, Installed installed);

/* conda.c, system_packages.c */
void step_conda(const Step *step);
/* The folder of the environment that -n or -p names; NULL where neither does. */
const char *step_conda_folder(const Step *step);
const char *conda_folder(const Step *step, const char *name_or_path);
void step_system_installer(const Step *step);

/* launch.c: judges the variables that a job starts with. */
void step_starts_job(const Step *step);
/* Whether the loader may search these folders without a change to CUDA. */
bool folders_are_usual(const Step *step, StrList folders);
