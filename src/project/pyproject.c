/* pyproject.toml: the standard tables (PEP 621 and 735), and uv's. */
#include "base/path.h"
#include "project/listing.h"

#include <string.h>

enum { DEEPEST_GROUP = 16 };

bool uv_installs_group(Arena *arena, const ProjectFile *pyproject, const char *group) {
    const DataNode *stated = pyproject ? data_at(pyproject->root, "tool.uv.default-groups") : NULL;
    StrList names = data_texts(arena, stated);
    group = normal_name(arena, group);
    FOR_EACH (name, names)
        if (str_equal(normal_name(arena, *name), group))
            return true;
    return stated ? str_equal(stated->text, "all") : str_equal(group, "dev");
}

static const DataNode *by_normal_name(Listing *listing, const DataNode *table, const char *name) {
    DataEntries entries = data_entries(table);
    const DataNode *exact = data_get(table, name);
    if (exact || !listing_charge(listing, entries.count / 8))
        return exact;
    name = normal_name(listing->arena, name);
    FOR_EACH (entry, entries)
        if (entry->key && to_lower(*entry->key) == *name &&
            str_equal(normal_name(listing->arena, entry->key), name))
            return entry->value;
    return NULL;
}

static void add_list(Listing *listing, const DataNode *list, Listed like, int depth);

/* An extra may ask for others, by the project's own name: all = ["mine[gpu]"]. */
static void add_requirement(Listing *listing, const char *text, Listed like, int depth) {
    const DataNode *project = data_get(like.file->root, "project");
    const Listed *added = listing_require(listing, text, like);
    if (!added || !str_equal(added->name, normal_name(listing->arena, data_text(project, "name"))))
        return;
    StrList extras = added->extras;
    like.doubtful = added->doubtful;
    listing->packages.count--;
    FOR_EACH (extra, extras) {
        Listed inner = like;
        inner.section = (ProjectSection){like.section.member, .extra = *extra};
        const DataNode *lists = data_get(project, "optional-dependencies");
        if (!listing->choice.everything && !str_equal(*extra, like.section.extra))
            add_list(listing, by_normal_name(listing, lists, *extra), inner, depth + 1);
    }
}

static void add_list(Listing *listing, const DataNode *list, Listed like, int depth) {
    DataEntries entries = data_entries(list);
    if (list && (list->text || (entries.count && entries.items->key)))
        listing_fail(listing, like.file, list->line, "should be a list of requirements");
    if (list && depth > DEEPEST_GROUP)
        listing_fail(listing, like.file, list->line, "is a list that includes itself");
    FOR_EACH (entry, entries) {
        const char *group = data_text(entry->value, "include-group");
        const DataNode *included =
            group ? by_normal_name(listing, data_get(like.file->root, "dependency-groups"), group)
                  : NULL;
        Listed inner = like;
        inner.line = entry->line;
        inner.section =
            group ? (ProjectSection){like.section.member, .group = group} : like.section;
        if (!listing_charge(listing, 1))
            return;
        if (entry->value->text)
            add_requirement(listing, entry->value->text, inner, depth);
        else if (included)
            add_list(listing, included, inner, depth + 1);
        else
            listing_fail(listing, like.file, entry->line, "is neither a requirement nor a group");
    }
}

void pyproject_add_list(Listing *listing, const DataNode *list, Listed like) {
    add_list(listing, list, like, 0);
}

/* setuptools and a plug-in of Hatch's can take the requirements from files. */
static void add_dynamic(Listing *listing, Listed like) {
    const DataNode *root = like.file->root, *dynamic = data_at(root, "project.dynamic");
    const DataNode *named = data_at(root, "tool.setuptools.dynamic.dependencies.file");
    named = named ? named : data_at(root, "tool.hatch.metadata.hooks.requirements_txt.files");
    bool is_dynamic = strlist_contains(data_texts(listing->arena, dynamic), "dependencies");
    if (data_at(root, "tool.poetry.dependencies"))
        return;
    if (!data_get(root, "project") && data_get(root, "build-system"))
        listing_unread(listing, like.file, data_get(root, "build-system")->line,
                       "leaves the requirements to the project's build");
    if (is_dynamic && !named)
        listing_unread(listing, like.file, dynamic->line,
                       "leaves the requirements to the project's build");
    DataEntries files = data_items(listing->arena, is_dynamic ? named : NULL);
    FOR_EACH (file, files) {
        like.line = file->line;
        if (file->value->text)
            listing_add_pip_file(listing, file->value->text, like, 0);
    }
}

static bool installs_group(Listing *listing, const ProjectFile *file, const char *group) {
    if (!data_at(file->root, "tool.poetry") || data_at(file->root, "tool.uv"))
        return uv_installs_group(listing->arena, file, group);
    const DataNode *settings = data_get(data_at(file->root, "tool.poetry.group"), group);
    return !str_equal(data_text(settings, "optional"), "true");
}

static void add_lists(Listing *listing, const ProjectFile *file, const char *member) {
    const DataNode *root = file->root;
    Listed like = {.file = file, .section.member = member};
    add_list(listing, data_at(root, "project.dependencies"), like, 0);
    add_dynamic(listing, like);
    DataEntries groups = data_entries(data_get(root, "dependency-groups"));
    FOR_EACH (group, groups) {
        like.section.group = group->key;
        if (listing_charge(listing, 1) &&
            listing_takes(listing, group->key, installs_group(listing, file, group->key)))
            add_list(listing, group->value, like, 0);
    }
    const DataNode *older = data_at(root, "tool.uv.dev-dependencies");
    like.section.group = "dev";
    if (older && listing_takes(listing, "dev", uv_installs_group(listing->arena, file, "dev")))
        add_list(listing, older, like, 0);
    like.section.group = NULL;
    DataEntries extras = data_entries(data_at(root, "project.optional-dependencies"));
    FOR_EACH (extra, extras) {
        like.section.extra = extra->key;
        if (listing_takes(listing, extra->key, false))
            add_list(listing, extra->value, like, 0);
    }
}

static const char *index_named(Listing *listing, const ProjectFile *file, const char *name) {
    DataEntries indexes = data_entries(data_at(file->root, "tool.uv.index"));
    listing_charge(listing, indexes.count / 8);
    FOR_EACH (index, indexes)
        if (str_equal(data_text(index->value, "name"), name))
            return data_text(index->value, "url");
    return file == listing->file ? NULL : index_named(listing, listing->file, name);
}

/* A source for an extra or a group serves all that ask for the package, once that is installed. */
static bool is_in_force(const Listing *listing, const Listed *listed, const DataNode *source) {
    Arena *arena = listing->arena;
    const char *only = data_text(source, data_get(source, "extra") ? "extra" : "group");
    const char *own = listed->section.extra ? listed->section.extra : listed->section.group;
    only = normal_name(arena, only);
    return !only || str_equal(only, normal_name(arena, own)) ||
           strlist_contains(listing->choice.chosen, only);
}

static void apply_source(Listing *listing, Listed *listed, const DataNode *source) {
    static const char *const places[] = {"url", "git", "path", "workspace"};
    const char *index = data_text(source, "index");
    Truth holds =
        is_in_force(listing, listed, source)
            ? listing_holds(listing, listed->file, source->line, data_text(source, "marker"))
            : NO;
    if (holds == NO)
        return;
    listed->has_source = true;
    listed->doubtful |= holds == UNKNOWN;
    if (index && !(listed->index = index_named(listing, listed->file, index)))
        listing_fail(listing, listed->file, source->line, "names an index that the file lacks");
    for (size_t i = 0; !listed->url && i < ARRAY_COUNT(places); i++)
        listed->url = data_text(source, places[i]);
}

static void apply_sources(Listing *listing) {
    FOR_EACH (listed, listing->packages) {
        const DataNode *named =
            by_normal_name(listing, data_at(listed->file->root, "tool.uv.sources"), listed->name);
        if (!named && listed->file != listing->file)
            named = by_normal_name(listing, data_at(listing->file->root, "tool.uv.sources"),
                                   listed->name);
        DataEntries sources = data_items(listing->arena, named);
        FOR_EACH (source, sources)
            if (listing_charge(listing, 1))
                apply_source(listing, listed, source->value);
    }
}

static void add_indexes(Listing *listing, const DataNode *uv) {
    Arena *arena = listing->arena;
    DataEntries indexes = data_entries(data_get(uv, "index"));
    listing_charge(listing, indexes.count);
    listing->first_index_wins = !str_equal(data_text(uv, "index-strategy"), "unsafe-best-match");
    if (data_text(uv, "index-url"))
        listing->index = data_text(uv, "index-url");
    FOR_EACH (index, indexes) {
        const char *url = data_text(index->value, "url");
        if (!url || str_equal(data_text(index->value, "explicit"), "true"))
            continue;
        if (str_equal(data_text(index->value, "default"), "true"))
            listing->index = url;
        else
            VEC_PUSH(arena, listing->extra_indexes, url);
    }
    StrList extra = data_texts(arena, data_get(uv, "extra-index-url"));
    StrList links = data_texts(arena, data_get(uv, "find-links"));
    FOR_EACH (url, extra)
        VEC_PUSH(arena, listing->extra_indexes, *url);
    FOR_EACH (url, links)
        VEC_PUSH(arena, listing->extra_indexes, *url);
}

static void add_uv_settings(Listing *listing, const ProjectFile *file) {
    static const char *const unread[] = {
        "tool.uv.exclude-newer",     "tool.uv.exclude-newer-package",
        "tool.uv.resolution",        "tool.uv.no-index",
        "tool.uv.no-sources",        "tool.uv.no-binary",
        "tool.uv.no-binary-package", "tool.uv.prerelease",
        "tool.uv.torch-backend",     "tool.pdm.source",
        "tool.pdm.resolution",       "tool.rye.sources"};
    const DataNode *uv = data_at(file->root, "tool.uv");
    Listed limit = {.file = file, .limits = true};
    add_list(listing, data_get(uv, "constraint-dependencies"), limit, 0);
    limit.replaces = true;
    add_list(listing, data_get(uv, "override-dependencies"), limit, 0);
    if (uv)
        add_indexes(listing, uv);
    for (size_t i = 0; i < ARRAY_COUNT(unread); i++)
        if (data_at(file->root, unread[i]))
            listing_unread(listing, file, data_at(file->root, unread[i])->line,
                           "changes which releases are taken");
    listing->indexes_unknown |= data_at(file->root, "tool.pdm.source") ||
                                data_at(file->root, "tool.rye.sources") ||
                                data_get(uv, "no-sources") || data_get(uv, "torch-backend") ||
                                project_file_is_beside(file, "uv.toml");
    if (project_file_is_beside(file, "uv.toml"))
        gaps_add(listing->arena, &listing->unread, "what is installed",
                 "the settings in uv.toml are not read");
}

/* An override whose marker does not hold takes the package out, and so does an exclusion. */
static void doubt_dropped(Listing *listing, const ProjectFile *file) {
    const DataNode *overrides = data_at(file->root, "tool.uv.override-dependencies");
    const DataNode *excluded = data_at(file->root, "tool.uv.exclude-dependencies");
    size_t in_force = 0;
    FOR_EACH (listed, listing->packages)
        in_force += listed->replaces;
    if (excluded || in_force < data_entries(overrides).count)
        listing_unread(listing, file, (excluded ? excluded : overrides)->line,
                       "leaves out packages that others may need");
}

static void add_members(Listing *listing, const ProjectFile *file) {
    Arena *arena = listing->arena;
    const DataNode *stated = data_at(file->root, "tool.uv.workspace.members");
    StrList patterns = data_texts(arena, stated);
    if (stated && !listing->choice.everything) {
        listing_unread(listing, file, stated->line, "has members, which only uv.lock tells of");
        return;
    }
    FOR_EACH (pattern, patterns) {
        StrList paths = listing_charge(listing, WORK_OF_FILE / 16)
                            ? tree_glob_in(file->files->source->tree, file->folder,
                                           path_join(arena, *pattern, "pyproject.toml"))
                            : (StrList){0};
        FOR_EACH (path, paths) {
            const ProjectFile *member = project_file_open(file->files, *path);
            const char *name = normal_name(arena, data_text(member->root, "project.name"));
            if (!name || member->problem || strlist_contains(listing->own, name))
                continue;
            VEC_PUSH(arena, listing->own, name);
            add_lists(listing, member, name);
        }
    }
}

void read_pyproject(Listing *listing) {
    const ProjectFile *file = listing->file;
    const DataNode *pythons = data_at(file->root, "project.requires-python");
    const char *name = data_text(file->root, "project.name");
    name = name ? name : data_text(file->root, "tool.poetry.name");
    if (name)
        VEC_PUSH(listing->arena, listing->own, normal_name(listing->arena, name));
    if (pythons)
        listing->pythons = (Cited){pythons->text, project_file_line(file, pythons->line)};
    add_lists(listing, file, NULL);
    add_members(listing, file);
    add_uv_settings(listing, file);
    doubt_dropped(listing, file);
    apply_sources(listing);
    read_poetry_tables(listing, file);
}
