/* What a project's file asks for on one platform, with one Python and some of its extras. The
 * readers of all formats fill in the same list. */
#pragma once

#include "packaging/dependency.h"
#include "project/file.h"

/* One requirement, or one package of a lock. */
typedef struct {
    const char *name;      /* normalised */
    const char *specifier; /* as PEP 440 writes it; NULL where it cannot be put so */
    StrList extras;
    const char *url;   /* of a wheel, a repository or a folder, in place of an index */
    const char *index; /* that alone serves it; NULL: those of the listing */
    const ProjectFile *file;
    int line;
    ProjectSection section;
    bool has_source, has_marker;
    bool doubtful; /* its marker asks about something that is not known */
    bool limits;   /* it narrows what else asks for the package, and brings nothing */
    bool replaces; /* ... or takes the place of that */

    bool conda;
    const char *build, *channel; /* NULL where any will do */

    const char *release;    /* of a lock */
    const DataNode *wheels; /* see listed_wheels() */
    StrList needs;          /* the names of its own requirements, where the lock tells */
    StrList unserved;       /* its extras whose requirements the lock is known to lack */
} Listed;

typedef VEC(Listed) ListedPackages;

typedef struct {
    bool windows, arm;
    Version python;  /* may be unknown */
    StrList chosen;  /* extras, groups or an environment, beside what is installed by default */
    bool everything; /* all extras and groups, and all members of a workspace */
} ListingChoice;

typedef struct {
    Arena *arena;
    const ProjectFile *file;
    ListingChoice choice;
    MarkerEnvironment environment;
    size_t pass; /* tells it from other readings of the file */

    ListedPackages packages;
    /* The project's own requirements, where a lock tells. Those that need not apply to the choice
     * are doubtful. */
    ListedPackages requested;
    StrList offered;       /* the names that could be chosen */
    Cited pythons;         /* a specifier for those that it allows */
    const char *index;     /* in place of PyPI */
    StrList extra_indexes; /* beside that */
    bool first_index_wins; /* else the best release of them all does */
    bool indexes_unknown;  /* what was not read may name others */
    StrList channels;
    const char *platform; /* pixi's name for the one that was asked about, if it has others too */
    StrList own;          /* the names of the project's own packages */
    Gaps unread;          /* what may ask for any package */
    const char *problem;
} Listing;

/* `problem` then says what is wrong, with the file's name. */
Listing listing_read(const ProjectFile *file, ListingChoice choice);

bool listing_allows_python(const Listing *listing, Version python);

/* For the readers. */

/* False once the limit is reached, or something is wrong. */
bool listing_charge(Listing *listing, size_t work);
void listing_fail(Listing *listing, const ProjectFile *file, int line, const char *format, ...)
    PRINTF_LIKE(4);
void listing_unread(Listing *listing, const ProjectFile *file, int line, const char *why);
/* A variable that the file sets for the environment. */
void listing_doubt_variable(Listing *listing, const DataEntry *variable);
/* Whether an extra or a group is to be installed. Notes that it exists. */
bool listing_takes(Listing *listing, const char *name, bool by_default);
/* `marker` may be NULL. */
Truth listing_holds(Listing *listing, const ProjectFile *file, int line, const char *marker);
/* Returns the entry, which lasts until the next is added. */
Listed *listing_add(Listing *listing, Listed listed);
/* Adds a package of a lock, with the name and the version that its table has. */
void listing_add_locked(Listing *listing, const DataNode *package, Listed listed);
/* Adds a requirement as PEP 508 or pip writes it, with the rest from `like`. NULL where its marker
 * does not hold, or it is wrong. */
Listed *listing_require(Listing *listing, const char *requirement, Listed like);
/* The lines of a requirements file, of which the first is line `like.line` of `like.file`. */
void listing_add_pip_lines(Listing *listing, const char *text, Listed like, int depth);
void listing_add_pip_file(Listing *listing, const char *name, Listed like, int depth);

const char *normal_name(Arena *arena, const char *name);
/* The file names of a locked package's wheels. */
StrList listed_wheels(Arena *arena, const Listed *listed);

/* One file each. */
void read_pyproject(Listing *listing);
void read_poetry_tables(Listing *listing, const ProjectFile *file);
void read_pixi(Listing *listing);
void read_environment(Listing *listing);
void read_uv_lock(Listing *listing);
void read_poetry_lock(Listing *listing);
void read_pylock(Listing *listing);

/* The dependency groups that uv installs unasked. `pyproject` may be NULL. */
bool uv_installs_group(Arena *arena, const ProjectFile *pyproject, const char *group);
/* Adds a list of requirements, or a dependency group with those that it includes. */
void pyproject_add_list(Listing *listing, const DataNode *list, Listed like);
/* Poetry's "^2.1" as PEP 440 has it; NULL for alternatives. */
const char *poetry_specifier(Arena *arena, const char *constraint);
/* Adds what a conda's spec names: "conda-forge::pytorch=2.7=cuda*". */
void conda_add_spec(Listing *listing, const char *spec, Listed like);
