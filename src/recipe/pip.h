/* What pip, and `uv pip`, do to an image. */
#pragma once

#include "packaging/dependency.h"
#include "recipe/step.h"

typedef struct {
    Dependency dependency; /* its name is "" where the line does not tell it */
    const char *source;
    bool open;   /* a variable without a value stands in its version */
    bool marked; /* under an environment marker that may not hold */
} Wanted;

/* One call of the installer, with the settings and files that it reads. */
typedef struct {
    const Step *step;
    Arena *arena;
    VEC(Wanted) wanted;
    const char *index, *extra_index;
    const char *environment;
    bool upgrade, reinstall, no_dependencies, dry_run;
    Cited unread; /* the first thing that may ask for any package, and why */
} PipRequest;

/* pip_request.c. `arguments` are the words of the command but for its name and verb. */
PipRequest pip_request(const Step *step, Words arguments, bool uv);
/* `pip config`, with the words after that. */
void pip_config(const Step *step, Words operands);
/* Doubts a lasting setting or variable that is at odds with the torch already installed. */
void pip_weigh_setting(const Step *step, const char *name, const char *value);
/* Applies a configuration file. NULL stands for one whose text is not known. */
void pip_configure(const Step *step, const char *text);

/* pip_frameworks.c. NULL where the package is none of the frameworks in the tables. */
const char *pip_component_of(const Dependency *dependency);
/* False where pip leaves what is there. */
bool pip_install_component(const PipRequest *request, const Wanted *wanted, const char *name);
/* NULL unless it names one release, or one series. */
const char *pip_pinned_release(Arena *arena, const Wanted *wanted);
/* Whether a specifier, which may be NULL, is known to allow the release. */
bool pip_allows(Arena *arena, const char *specifier, Version release);

/* pip.c */
void pip_install(const Step *step, Words arguments, bool uv);
void pip_uninstall(const Step *step, Words arguments, bool uv);
/* What data/recipe_packages.tsv says of a package; NULL where it is not listed. */
const Row *pip_package_row(const RecipeFile *file, const char *name);
