/* Poetry's tables in a pyproject.toml, and poetry.lock. */
#include "packaging/name.h"
#include "project/listing.h"

#include <string.h>

/* ^ keeps the first number that is not zero, and ~ the first two. */
static Version upper_bound(char kind, Version version) {
    int place = kind == '~' && version.count > 1;
    while (kind == '^' && place + 1 < version.count && place < 2 && !version.part[place])
        place++;
    version.part[place]++;
    return version_of(version.part[0], place > 0 ? version.part[1] : -1,
                      place > 1 ? version.part[2] : -1);
}

const char *poetry_specifier(Arena *arena, const char *constraint) {
    StrList words = str_words(arena, constraint, ", "), clauses = {0};
    const char *pending = "";
    if (str_contains(constraint, "|") || words.count > MOST_CLAUSES)
        return NULL;
    FOR_EACH (each, words) {
        const char *word = str_format(arena, "%s%s", pending, *each);
        pending = word[strspn(word, "<>=!~^")] ? "" : word;
        if (*pending || str_equal(word, "*"))
            continue;
        if (*word == '^' || (*word == '~' && word[1] != '='))
            word = str_format(arena, ">=%s,<%s", word + 1,
                              upper_bound(*word, version_parse(word + 1)).text);
        else if (is_digit(*word) || (*word == '=' && word[1] != '='))
            word = str_format(arena, "==%s", word + (*word == '='));
        VEC_PUSH(arena, clauses, word);
    }
    Specifier specifier;
    const char *text = str_join(arena, clauses, ",");
    return specifier_parse(arena, text, &specifier) ? NULL : text;
}

static Truth both(Truth a, Truth b) {
    return a == NO || b == NO ? NO : a == YES && b == YES ? YES : UNKNOWN;
}

static Truth applies(Listing *listing, const ProjectFile *file, const DataNode *detail) {
    Arena *arena = listing->arena;
    const char *platform = data_text(detail, "platform"), *python = data_text(detail, "python");
    Truth holds = listing_holds(listing, file, detail->line, data_text(detail, "markers"));
    if (platform && !str_equal(platform, listing->environment.sys_platform))
        return NO;
    if (!python)
        return holds;
    const char *specifier = poetry_specifier(arena, python);
    Version version = listing->environment.python;
    if (!specifier || !version_known(version))
        return both(holds, UNKNOWN);
    PackageVersion full = pep440_of(arena, version);
    return specifier_contains(arena, specifier_read(arena, specifier), &full) ? holds : NO;
}

/* NULL for PyPI. */
static const char *source_named(Listing *listing, const ProjectFile *file, const char *name) {
    Arena *arena = listing->arena;
    DataEntries sources = data_entries(data_at(file->root, "tool.poetry.source"));
    listing_charge(listing, sources.count);
    FOR_EACH (source, sources)
        if (str_equal(normal_name(arena, data_text(source->value, "name")),
                      normal_name(arena, name)))
            return data_text(source->value, "url");
    return NULL;
}

static const char *extra_that_takes(Listing *listing, const ProjectFile *file, const char *name) {
    DataEntries extras = data_entries(data_at(file->root, "tool.poetry.extras"));
    FOR_EACH (extra, extras) {
        StrList names = data_texts(listing->arena, extra->value);
        if (!listing_charge(listing, names.count) || !listing_takes(listing, extra->key, false))
            continue;
        FOR_EACH (other, names)
            if (str_equal(normal_name(listing->arena, *other), name))
                return extra->key;
    }
    return NULL;
}

static void take_details(Listing *listing, Listed *listed, const DataNode *detail) {
    static const char *const places[] = {"url", "git", "path"};
    const char *source = data_text(detail, "source");
    if (source)
        listed->index = source_named(listing, listed->file, source);
    listed->has_source |= source != NULL;
    for (size_t i = 0; !listed->url && i < ARRAY_COUNT(places); i++)
        listed->url = data_text(detail, places[i]);
}

static void add_dependency(Listing *listing, Listed like, const DataNode *detail) {
    Arena *arena = listing->arena;
    const ProjectFile *file = like.file;
    const char *constraint = detail->text ? detail->text : data_text(detail, "version");
    Truth holds = listing_charge(listing, 1) ? applies(listing, file, detail) : NO;
    if (holds == NO)
        return;
    /* Beside [project]'s own list, the table only says more about what that names. */
    like.limits = !like.section.group && data_at(file->root, "project.dependencies");
    if (!like.section.group && listing_charge(listing, listing->packages.count / 16))
        FOR_EACH (listed, listing->packages)
            if (str_equal(listed->name, like.name) && !listed->section.group &&
                (like.limits || listed->section.extra))
                take_details(listing, listed, detail);
    if (!like.limits && str_equal(data_text(detail, "optional"), "true") &&
        !(like.section.extra = extra_that_takes(listing, file, like.name)))
        return;
    like.line = detail->line;
    like.specifier = poetry_specifier(arena, constraint);
    like.doubtful = holds == UNKNOWN;
    like.has_marker =
        data_get(detail, "markers") || data_get(detail, "platform") || data_get(detail, "python");
    StrList extras = data_texts(arena, data_get(detail, "extras"));
    FOR_EACH (extra, extras)
        VEC_PUSH(arena, like.extras, normal_name(arena, *extra));
    take_details(listing, &like, detail);
    listing_add(listing, like);
}

static void add_table(Listing *listing, const DataNode *table, Listed like) {
    Arena *arena = listing->arena;
    DataEntries entries = data_entries(table);
    FOR_EACH (entry, entries) {
        DataEntries details = data_items(arena, entry->value);
        like.name = normal_name(arena, entry->key);
        if (str_equal(like.name, "python") && entry->value->text)
            listing->pythons = (Cited){poetry_specifier(arena, entry->value->text),
                                       project_file_line(like.file, entry->line)};
        else if (like.name)
            FOR_EACH (detail, details)
                add_dependency(listing, like, detail->value);
    }
}

/* Any primary source shuts PyPI out, unless that is named as one too. */
static void add_sources(Listing *listing, const DataNode *poetry) {
    DataEntries sources = data_entries(data_get(poetry, "source"));
    bool pypi = false;
    listing_charge(listing, sources.count);
    FOR_EACH (source, sources) {
        const char *priority = data_text(source->value, "priority");
        const char *url = data_text(source->value, "url");
        if (str_equal(priority, "explicit") || str_equal(priority, "supplemental"))
            continue;
        pypi |= !url;
        if (url)
            VEC_PUSH(listing->arena, listing->extra_indexes, url);
    }
    if (sources.count && !pypi && listing->extra_indexes.count)
        listing->index = listing->extra_indexes.items[--listing->extra_indexes.count];
}

static bool installs_group(Listing *listing, const DataNode *poetry, const char *group) {
    const DataNode *settings = data_get(data_get(poetry, "group"), group);
    return listing_takes(listing, group, !str_equal(data_text(settings, "optional"), "true"));
}

void read_poetry_tables(Listing *listing, const ProjectFile *file) {
    const DataNode *poetry = data_at(file->root, "tool.poetry");
    DataEntries groups = data_entries(data_get(poetry, "group"));
    listing->environment.extras = listing->choice.chosen;
    listing->pass = ++file->files->passes;
    add_table(listing, data_get(poetry, "dependencies"), (Listed){.file = file});
    add_table(listing, data_get(poetry, "dev-dependencies"),
              (Listed){.file = file, .section.group = "dev"});
    FOR_EACH (group, groups)
        if (installs_group(listing, poetry, group->key))
            add_table(listing, data_get(group->value, "dependencies"),
                      (Listed){.file = file, .section.group = group->key});
    add_sources(listing, poetry);
}

/* From version 2.1 on, the lock says for which groups and under which marker a package is there. */
static Truth is_installed(Listing *listing, const DataNode *poetry, const DataNode *package) {
    const DataNode *markers = data_get(package, "markers");
    StrList groups = data_texts(listing->arena, data_get(package, "groups"));
    Truth best = NO;
    FOR_EACH (group, groups) {
        const DataNode *marker = markers && !markers->text ? data_get(markers, *group) : markers;
        Truth holds =
            str_equal(*group, "main") || installs_group(listing, poetry, *group)
                ? listing_holds(listing, listing->file, package->line, marker ? marker->text : NULL)
                : NO;
        best = holds == YES || best == NO ? holds : best;
    }
    return groups.count ? best : UNKNOWN;
}

/* The lock lists what each extra would bring, as "jaxlib (==0.7.2) ; marker". */
static StrList unserved_extras(Listing *listing, const DataNode *package, const Map *locked) {
    Arena *arena = listing->arena;
    DataEntries extras = data_entries(data_get(package, "extras"));
    StrList unserved = {0};
    FOR_EACH (extra, extras) {
        StrList needs = data_texts(arena, extra->value);
        bool served = true;
        for (size_t i = 0; i < needs.count && served; i++)
            served = str_contains(needs.items[i], ";") ||
                     map_get(locked, package_name_normal(arena, needs.items[i],
                                                         package_name_length(needs.items[i])));
        if (!served && extra->key)
            VEC_PUSH(arena, unserved, normal_name(arena, extra->key));
    }
    return unserved;
}

void read_poetry_lock(Listing *listing) {
    Arena *arena = listing->arena;
    const ProjectFile *file = listing->file,
                      *pyproject = project_file_beside(file, "pyproject.toml");
    const DataNode *poetry = pyproject ? data_at(pyproject->root, "tool.poetry") : NULL;
    const DataNode *pythons = data_at(file->root, "metadata.python-versions");
    DataEntries packages = data_entries(data_get(file->root, "package"));
    DataEntries extras = data_entries(data_get(file->root, "extras"));
    if (version_below(version_parse(data_text(file->root, "metadata.lock-version")),
                      version_of(2, 1, -1)))
        gaps_add(arena, &listing->unread, "what is installed",
                 "a lock of Poetry 1 does not say for which platform each package is; lock it "
                 "again with Poetry 2");
    if (pythons)
        listing->pythons =
            (Cited){poetry_specifier(arena, pythons->text), project_file_line(file, pythons->line)};
    FOR_EACH (extra, extras)
        listing_takes(listing, extra->key, false);
    listing->environment.extras = listing->choice.chosen;
    Map locked = {0};
    FOR_EACH (entry, packages)
        if (data_text(entry->value, "name"))
            map_set(arena, &locked, normal_name(arena, data_text(entry->value, "name")), &locked);
    FOR_EACH (entry, packages) {
        const DataNode *package = entry->value;
        const char *type = data_text(package, "source.type"),
                   *url = data_text(package, "source.url");
        Truth holds = listing_charge(listing, 1) ? is_installed(listing, poetry, package) : NO;
        if (holds == NO)
            continue;
        Listed listed = {.url = type && !str_equal(type, "legacy") ? url : NULL,
                         .index = str_equal(type, "legacy") ? url : NULL,
                         .doubtful = holds == UNKNOWN,
                         .wheels = data_get(package, "files"),
                         .unserved = unserved_extras(listing, package, &locked)};
        DataEntries needs = data_entries(data_get(package, "dependencies"));
        listing_charge(listing, needs.count);
        FOR_EACH (need, needs)
            if (need->key)
                VEC_PUSH(arena, listed.needs, normal_name(arena, need->key));
        listing_add_locked(listing, package, listed);
    }
}
