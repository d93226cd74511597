#include "project/listing.h"

#include "base/path.h"
#include "packaging/name.h"
#include "packaging/pip_file.h"
#include "packaging/url.h"
#include "recipe/shell.h"

#include <string.h>

enum { MOST_LISTED = 4000, MOST_OFFERED = 1024, MOST_GAPS = 16, MOST_INDEXES = 32 };
enum { DEEPEST_INCLUDE = 16, LONGEST_REQUIREMENT = 4096, BYTES_OF_WORK = 256 };

const char *normal_name(Arena *arena, const char *name) {
    return name ? package_name_normal(arena, name, strlen(name)) : NULL;
}

bool listing_charge(Listing *listing, size_t work) {
    listing->file->files->work += work;
    if (!listing->problem && listing->file->files->work > MOST_WORK)
        listing->problem = str_format(listing->arena, "%s expands to more than a project may",
                                      path_name(listing->file->path));
    return !listing->problem;
}

void listing_fail(Listing *listing, const ProjectFile *file, int line, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    if (!listing->problem)
        listing->problem = str_format(listing->arena, "%s %s", project_file_line(file, line),
                                      str_vformat(listing->arena, format, arguments));
    va_end(arguments);
}

void listing_unread(Listing *listing, const ProjectFile *file, int line, const char *why) {
    if (listing->unread.count < MOST_GAPS)
        gaps_add(listing->arena, &listing->unread, "what is installed",
                 str_format(listing->arena, "%s %s", project_file_line(file, line), why));
}

void listing_doubt_variable(Listing *listing, const DataEntry *variable) {
    if (matches_any(variable->key, "CUDA_VISIBLE_DEVICES LD_* PYTHONPATH PIP_* UV_*"))
        listing_unread(listing, listing->file, variable->line,
                       "sets a variable that may change what is loaded, or which GPUs are seen");
}

bool listing_takes(Listing *listing, const char *name, bool by_default) {
    name = normal_name(listing->arena, name);
    if (!name || !listing_charge(listing, 1 + listing->offered.count / BYTES_OF_WORK))
        return false;
    if (listing->offered.count < MOST_OFFERED)
        strlist_add_unique(listing->arena, &listing->offered, name);
    return by_default || listing->choice.everything ||
           strlist_contains(listing->choice.chosen, name);
}

static Truth evaluate(Listing *listing, const Marker *marker) {
    Arena *scratch = marker ? arena_create() : NULL;
    Truth holds = marker_evaluate(scratch, marker, &listing->environment);
    if (scratch)
        arena_destroy(scratch);
    return holds;
}

/* A lock has few markers, each many times. */
typedef struct {
    const Marker *marker;
    size_t pass;
    Truth holds;
} KnownMarker;

Truth listing_holds(Listing *listing, const ProjectFile *file, int line, const char *marker) {
    if (!marker || !*marker)
        return YES;
    Map *markers = &listing->file->files->markers;
    KnownMarker *known = map_get(markers, marker);
    if (known && known->pass == listing->pass)
        return listing_charge(listing, 1) ? known->holds : NO;
    if (!listing_charge(listing, 1 + strlen(marker) / BYTES_OF_WORK))
        return NO;
    if (!known) {
        known = ARENA_NEW(listing->arena, KnownMarker);
        const char *problem = marker_parse_of_lock(listing->arena, marker, &known->marker);
        if (problem) {
            listing_fail(listing, file, line, "cannot be used: %s", problem);
            return NO;
        }
        map_set(listing->arena, markers, marker, known);
    }
    known->pass = listing->pass;
    return known->holds = evaluate(listing, known->marker);
}

Listed *listing_add(Listing *listing, Listed listed) {
    if (listing->packages.count == MOST_LISTED) {
        listing_fail(listing, listed.file, listed.line, "is past the limit of %d packages",
                     MOST_LISTED);
        listing->packages.count--;
    }
    listing_charge(listing, 1);
    VEC_PUSH(listing->arena, listing->packages, listed);
    return &listing->packages.items[listing->packages.count - 1];
}

void listing_add_locked(Listing *listing, const DataNode *package, Listed listed) {
    Arena *arena = listing->arena;
    PackageVersion version;
    listed.name = normal_name(arena, data_text(package, "name"));
    listed.file = listing->file;
    listed.line = package->line;
    if (pep440_parse(arena, data_text(package, "version"), &version))
        listed.release = pep440_text(arena, &version);
    listed.specifier = listed.release ? str_format(arena, "==%s", listed.release) : NULL;
    if (listed.name && !listed.name[package_name_length(listed.name)] && *listed.name)
        listing_add(listing, listed);
    else
        listing_fail(listing, listed.file, listed.line, "is a package without a valid name");
}

Listed *listing_require(Listing *listing, const char *requirement, Listed like) {
    Arena *arena = listing->arena;
    Dependency dependency;
    if (!listing_charge(listing, 1 + strlen(requirement) / (BYTES_OF_WORK / 8)))
        return NULL;
    const char *problem = strlen(requirement) > LONGEST_REQUIREMENT
                              ? "it is too long"
                              : dependency_parse_pip(arena, requirement, &dependency);
    if (problem) {
        listing_fail(listing, like.file, like.line, "is no requirement: %s", problem);
        return NULL;
    }
    Truth holds = evaluate(listing, dependency.marker);
    if (holds == NO)
        return NULL;
    if (!dependency.name) {
        listing_unread(listing, like.file, like.line, "installs a project from its source");
        return NULL;
    }
    like.name = dependency.name;
    like.specifier = specifier_text(arena, dependency.specifier);
    like.extras = dependency.extras;
    like.url = dependency.url;
    like.has_marker |= dependency.marker != NULL;
    like.doubtful |= holds == UNKNOWN;
    return listing_add(listing, like);
}

void listing_add_pip_file(Listing *listing, const char *name, Listed like, int depth) {
    Arena *arena = listing->arena;
    if (depth > DEEPEST_INCLUDE)
        listing_fail(listing, like.file, like.line, "includes itself, or files more than %d deep",
                     DEEPEST_INCLUDE);
    if (!listing_charge(listing, WORK_OF_FILE / 16))
        return;
    const ProjectFile *file =
        url_has_scheme(name)
            ? NULL
            : project_file_open_text(like.file->files, path_join(arena, like.file->folder, name));
    if (!file || file->problem) {
        listing->indexes_unknown = true;
        listing_unread(
            listing, like.file, like.line,
            str_format(arena, "names a file that %s", file ? file->problem : "is on the network"));
        return;
    }
    like.file = file;
    like.line = 1;
    listing_add_pip_lines(listing, file->text, like, depth + 1);
}

static void add_pip_option(Listing *listing, PipOption option, Listed like, int depth) {
    if (option.kind == PIP_INCLUDE || option.kind == PIP_CONSTRAINTS) {
        like.limits |= option.kind == PIP_CONSTRAINTS;
        listing_add_pip_file(listing, option.value, like, depth);
    } else if (option.kind == PIP_INDEX) {
        listing->index = option.value;
        listing->extra_indexes = (StrList){0};
    } else if ((option.kind == PIP_EXTRA_INDEX || option.kind == PIP_FIND_LINKS) &&
               listing->extra_indexes.count < MOST_INDEXES) {
        VEC_PUSH(listing->arena, listing->extra_indexes, option.value);
    } else {
        listing->indexes_unknown = true;
        listing_unread(listing, like.file, like.line, "changes how pip chooses its packages");
    }
}

void listing_add_pip_lines(Listing *listing, const char *text, Listed like, int depth) {
    PipFile lines = {text};
    PipLine line;
    int first = like.line;
    listing_charge(listing, strlen(text) / BYTES_OF_WORK);
    while (listing_charge(listing, 1) && pip_file_next(listing->arena, &lines, &line)) {
        like.line = first + (int)line.number - 1;
        if (line.problem)
            listing_fail(listing, like.file, like.line, "cannot be used: %s", line.problem);
        else if (line.requirement && line.unset)
            listing_unread(listing, like.file, like.line, "uses a variable");
        else if (line.requirement)
            listing_require(listing, line.requirement, like);
        FOR_EACH (option, line.options)
            add_pip_option(listing, *option, like, depth);
    }
}

bool listing_allows_python(const Listing *listing, Version python) {
    Arena *arena = listing->arena;
    return specifier_series(arena, specifier_read(arena, listing->pythons.text), python) != NO;
}

StrList listed_wheels(Arena *arena, const Listed *listed) {
    static const char *const keys[] = {"name", "filename", "file", "url", "path"};
    DataEntries files = data_entries(listed->wheels);
    StrList names = {0};
    FOR_EACH (file, files) {
        const char *place = NULL;
        for (size_t i = 0; !place && i < ARRAY_COUNT(keys); i++)
            place = data_text(file->value, keys[i]);
        StrList parts = place ? url_segments(arena, place) : (StrList){0};
        if (parts.count && str_ends(parts.items[parts.count - 1], ".whl"))
            VEC_PUSH(arena, names, parts.items[parts.count - 1]);
    }
    return names;
}

Listing listing_read(const ProjectFile *file, ListingChoice choice) {
    enum { LATEST_PATCH = 99 };
    static void (*const readers[])(Listing *) = {
        [FORMAT_PYPROJECT] = read_pyproject,     [FORMAT_PIXI] = read_pixi,
        [FORMAT_ENVIRONMENT] = read_environment, [FORMAT_UV_LOCK] = read_uv_lock,
        [FORMAT_POETRY_LOCK] = read_poetry_lock, [FORMAT_PYLOCK] = read_pylock};
    Version python = choice.python;
    if (python.count == 2)
        python = version_of(python.part[0], python.part[1], LATEST_PATCH);
    Listing listing = {file->files->source->arena, file, choice,
                       marker_environment(choice.windows, choice.arm ? YES : NO, python),
                       ++file->files->passes};
    if (file->problem)
        listing.problem = str_format(listing.arena, "%s %s", path_name(file->path), file->problem);
    else
        (project_file_pixi(file) ? read_pixi : readers[file->format])(&listing);
    return listing;
}
