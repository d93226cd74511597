/* An image as it grows, line by line. The readers of the three formats share it. */
#pragma once

#include "knowledge/table.h"
#include "recipe/recipe.h"
#include "recipe/shell.h"

enum { LARGEST_RECIPE = 256 << 10, MOST_STAGES = 128, MOST_VARIABLES = 512 };

/* Files that name each other, anchors and variables can make a small recipe endless work. So all
 * reading is charged, in bytes of text, to one budget that is far above what real recipes need. */
enum { READING_BUDGET = 2 << 20, COST_OF_FILE = 2048, COST_OF_WORD = 16 };
enum { COST_OF_COMPONENT = 4096 }; /* for looking up its builds */

/* A file that is being read. */
typedef struct {
    const RecipeSource *source;
    const char *folder; /* of the target, which names in sources are relative to */
    const char *path;
    const char *context; /* the folder that files are copied from */
    size_t *spent;       /* by all readers of the target together */
} RecipeFile;

typedef struct {
    Component component;
    bool from_base, brings_cuda;
    const char *environment; /* see environment_name() */
} Installed;

/* Text, and the file whose lines it stands on. Its text is NULL where it is not known. */
typedef struct {
    RecipeFile file;
    Word word;
} Content;

/* What the image has at `to`: a file or folder of the build context, a text, or neither. */
typedef struct {
    const char *from, *to;
    Content content;
    bool foreign; /* it comes from an image that was not read */
} Copied;

/* A command line of CMD or ENTRYPOINT. */
typedef struct {
    RecipeFile file;
    Words words;
} Invocation;

typedef struct {
    const char *name;
    RecipeImage image;
    Variables variables; /* of the build: ENV, and the stage's ARGs */
    Variables kept;      /* of the container: ENV alone */
    const char *workdir;
    VEC(Copied) copies;
    VEC(Installed) installed;
    Cited uninstalled;      /* the framework that was removed last */
    StrList companions;     /* of torch, as "torchvision==0.16.0", or "torchvision" alone */
    StrList environments;   /* the folders of the Python environments that steps made */
    Variables pip_settings; /* of pip's configuration files, by the options' long names */
    bool uv_configured;     /* by a file that was not read */
    bool user_site;         /* pip has installed with --user */
    Words shell;
    Invocation entrypoint, command, health_check;
    bool inherited_command; /* which a new ENTRYPOINT drops */
    const char *trigger;    /* the line of an ONBUILD */
    Truth has_nvcc;
    VersionFact nvcc;
    bool cudnn_unheld;
    bool meant_for_gpu; /* a line asks for CUDA by name */
    bool other_processor;
    Gaps gaps;
} Stage;

/* What a step that is not understood could have changed. */
typedef enum {
    CHANGES_NO_FACT = 0, /* it adds something that is not judged */
    CHANGES_PACKAGES = 1,
    CHANGES_CUDA = 2, /* the toolkit and the libraries */
    CHANGES_ANYTHING = CHANGES_PACKAGES | CHANGES_CUDA,
} Changes;

/* The text with Unix line ends, and no space before them. Returns NULL, or why not, worded to
 * follow the file's name. */
const char *recipe_file_read(const RecipeFile *file, const char **text);
/* False once the budget is spent. */
bool recipe_charge(const RecipeFile *file, size_t cost);
/* "line 3 of Dockerfile". */
const char *recipe_line(const RecipeFile *file, int line);
/* The row of a table whose `names` hold a pattern for `text`, after `previous`; or NULL. */
const Row *recipe_row(const RecipeFile *file, const char *table, const char *text,
                      const Row *previous);
/* Whether a list of data/recipe_words.tsv holds a pattern for `text`. */
bool recipe_lists(const RecipeFile *file, const char *list, const char *text);

/* Applies NAME=VALUE. */
void assign_variable(Arena *arena, Variables *variables, const char *assignment);
/* The same, and keeps the line where the variable bears on CUDA. */
void assign_at_line(const RecipeFile *file, Variables *variables, Word assignment);
/* NULL where no line set it, or it has no bearing on CUDA. */
const char *variable_source(Arena *arena, Variables variables, const char *name);

/* A stage that starts from the named image. */
Stage stage_from_image(const RecipeFile *file, Word image);
Stage stage_from_stage(Arena *arena, const Stage *parent);
/* The first few gaps are enough to show that the stage is not understood. */
void stage_add_gap(Arena *arena, Stage *stage, const char *what, const char *why);
/* States that what stands at `source` is not understood, and forgets what it could have changed.
 * The reason is worded to follow the line: "runs make, which is not followed". */
void stage_doubt(Arena *arena, Stage *stage, Changes changes, const char *source,
                 const char *reason_format, ...) PRINTF_LIKE(5);
void stage_add_compilation(Arena *arena, Stage *stage, Compilation compilation);
/* Something may have added a toolkit or CUDA libraries. */
void stage_lose_track(Stage *stage);
/* NULL where the stage has no such framework. */
Installed *stage_component(const Stage *stage, const char *name);
void stage_install(Arena *arena, Stage *stage, Installed installed);
void stage_remove(Stage *stage, const char *name);
/* Removes a framework that may still be there. */
void stage_forget(Stage *stage, const char *name);
/* Why the text is_unknown(), worded to follow a line. */
const char *unknown_reason(Arena *arena, const char *text);
/* Adds the stage to the target as an image that runs. */
void stage_finish(const RecipeSource *source, Stage *stage, Target *target);

/* States the framework's CUDA where its release has one build on the channel (NULL: on any). */
void component_take_build(Knowledge *knowledge, Component *component, const char *channel);

/* Applies the variables that the container's runtime reads, which no command can change. */
void stage_read_runtime_variables(Arena *arena, Stage *stage);
/* Follows the entry point and the command up to the programs that they start. */
void stage_start(const RecipeFile *file, Stage *stage);

/* Each returns NULL, or what is wrong with the file. `target_stage` may be NULL. */
const char *dockerfile_read(const RecipeFile *file, const char *text, int first_line,
                            Variables arguments, const char *target_stage, Stage *last);
const char *definition_read(const RecipeFile *file, const char *text, Stage *last);
const char *compose_read(const RecipeFile *file, const char *text, Target *target);
