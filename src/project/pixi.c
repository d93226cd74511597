/* pixi.toml, and the same tables under [tool.pixi]. An environment is made of features, each with
 * packages of conda and of PyPI, some of them for one platform. */
#include "project/listing.h"
#include "recipe/shell.h"

static const char *platform_of(const Listing *listing) {
    return listing->choice.windows ? "win-64" : listing->choice.arm ? "linux-aarch64" : "linux-64";
}

static const char *version_in(const DataNode *detail) {
    const char *version = detail->text ? detail->text : data_text(detail, "version");
    return version ? version : "*";
}

static void add_conda(Listing *listing, const DataEntry *entry, Listed like) {
    const char *build = data_text(entry->value, "build");
    like.channel = data_text(entry->value, "channel");
    if (data_get(entry->value, "path") || data_get(entry->value, "url") ||
        data_get(entry->value, "git"))
        listing_unread(listing, like.file, like.line, "installs a package from its source or URL");
    else
        conda_add_spec(listing,
                       str_format(listing->arena, "%s %s %s", entry->key, version_in(entry->value),
                                  build ? build : ""),
                       like);
}

/* An entry here says where a requirement of [project] is to come from. */
static void add_pypi(Listing *listing, const DataEntry *entry, Listed like) {
    static const char *const places[] = {"url", "git", "path"};
    Arena *arena = listing->arena;
    const char *version = version_in(entry->value);
    StrList extras = data_texts(arena, data_get(entry->value, "extras"));
    if (strlist_contains(listing->own, normal_name(arena, entry->key)) ||
        str_equal(data_text(entry->value, "path"), "."))
        return;
    like.index = data_text(entry->value, "index");
    like.has_source = like.index;
    Listed *added =
        listing_require(listing,
                        str_format(arena, "%s[%s]%s", entry->key, str_join(arena, extras, ","),
                                   str_equal(version, "*") ? "" : version),
                        like);
    for (size_t i = 0; added && !added->url && i < ARRAY_COUNT(places); i++)
        added->url = data_text(entry->value, places[i]);
}

/* What a target says of a package takes the place of what its feature says. */
static void forget(Listing *listing, const DataEntry *entry, bool conda, const Listed *like) {
    const char *name = conda ? entry->key : normal_name(listing->arena, entry->key);
    size_t kept = 0;
    listing_charge(listing, listing->packages.count / 16);
    FOR_EACH (listed, listing->packages)
        if (listed->conda != conda || !str_equal(listed->name, name) ||
            listed->section.group != like->section.group)
            listing->packages.items[kept++] = *listed;
    listing->packages.count = kept;
}

static void add_tables(Listing *listing, const DataNode *holder, Listed like) {
    for (int conda = 1; conda >= 0; conda--) {
        DataEntries entries =
            data_entries(data_get(holder, conda ? "dependencies" : "pypi-dependencies"));
        FOR_EACH (entry, entries) {
            if (!entry->key || !listing_charge(listing, 1))
                return;
            like.line = entry->line;
            if (like.section.platform)
                forget(listing, entry, conda, &like);
            (conda ? add_conda : add_pypi)(listing, entry, like);
        }
    }
    DataEntries variables = data_entries(data_at(holder, "activation.env"));
    FOR_EACH (variable, variables)
        listing_doubt_variable(listing, variable);
}

static void add_settings(Listing *listing, const DataNode *holder) {
    Arena *arena = listing->arena;
    const DataNode *options = data_get(holder, "pypi-options");
    DataEntries channels = data_entries(data_get(holder, "channels"));
    StrList extra = data_texts(arena, data_get(options, "extra-index-urls"));
    listing_charge(listing, channels.count + extra.count);
    FOR_EACH (channel, channels) {
        const char *name = channel->value->text;
        name = name ? name : data_text(channel->value, "channel");
        if (name)
            VEC_PUSH(arena, listing->channels, name);
    }
    if (data_text(options, "index-url"))
        listing->index = data_text(options, "index-url");
    FOR_EACH (url, extra)
        VEC_PUSH(arena, listing->extra_indexes, *url);
    listing->first_index_wins &=
        !str_equal(data_text(options, "index-strategy"), "unsafe-best-match");
    listing->indexes_unknown |= data_get(options, "find-links") != NULL;
    DataEntries others = data_entries(options);
    FOR_EACH (other, others)
        if (matches_any(other->key, "find-links dependency-overrides no-binary prerelease-mode"))
            listing_unread(listing, listing->file, other->line, "changes which releases are taken");
    if (data_get(holder, "exclude-newer"))
        listing_unread(listing, listing->file, data_get(holder, "exclude-newer")->line,
                       "changes which releases are taken");
}

/* In a pyproject.toml, the extras and the dependency groups are features too. */
static void add_feature(Listing *listing, const DataNode *pixi, const char *name) {
    const DataNode *root = listing->file->root;
    const DataNode *holder = name ? data_get(data_get(pixi, "feature"), name) : pixi;
    const char *targets[] = {listing->choice.windows ? "win" : "unix",
                             listing->choice.windows ? NULL : "linux", platform_of(listing)};
    Listed like = {.file = listing->file, .section.group = name};
    if (root != pixi && name) {
        pyproject_add_list(listing, data_get(data_at(root, "project.optional-dependencies"), name),
                           like);
        pyproject_add_list(listing, data_get(data_get(root, "dependency-groups"), name), like);
    } else if (root != pixi) {
        pyproject_add_list(listing, data_at(root, "project.dependencies"), like);
    }
    add_tables(listing, holder, like);
    for (size_t i = 0; i < ARRAY_COUNT(targets); i++) {
        like.section.platform = targets[i];
        add_tables(listing, data_get(data_get(holder, "target"), targets[i]), like);
    }
    add_settings(listing, holder);
}

static const DataNode *chosen_environment(Listing *listing, const DataNode *pixi) {
    DataEntries environments = data_entries(data_get(pixi, "environments"));
    const DataNode *chosen = NULL;
    listing_takes(listing, "default", true);
    FOR_EACH (environment, environments)
        if (listing_takes(listing, environment->key, false))
            chosen = environment->value;
    if (listing->choice.chosen.count > 1)
        listing_fail(listing, listing->file, pixi->line, "is pixi's, so choose one environment");
    return chosen ? chosen : data_at(pixi, "environments.default");
}

void read_pixi(Listing *listing) {
    Arena *arena = listing->arena;
    const ProjectFile *file = listing->file;
    const DataNode *pixi = project_file_pixi(file), *workspace = data_get(pixi, "workspace");
    const DataNode *pythons = data_at(file->root, "project.requires-python");
    workspace = workspace ? workspace : data_get(pixi, "project");
    if (file->root != pixi && data_text(file->root, "project.name"))
        VEC_PUSH(arena, listing->own, normal_name(arena, data_text(file->root, "project.name")));
    if (pythons)
        listing->pythons = (Cited){pythons->text, project_file_line(file, pythons->line)};
    const DataNode *platforms = data_get(workspace, "platforms");
    StrList names = data_texts(arena, platforms);
    if (platforms && names.count == platforms->entries.count &&
        !strlist_contains(names, platform_of(listing)))
        listing_unread(listing, file, platforms->line, "names other platforms only");
    if (names.count > 1 && strlist_contains(names, platform_of(listing)))
        listing->platform = platform_of(listing);
    listing->first_index_wins = true;
    const DataNode *environment = chosen_environment(listing, pixi);
    const DataNode *named = data_get(environment, "features");
    StrList features = data_texts(arena, named ? named : environment);
    FOR_EACH (feature, features)
        if (listing_charge(listing, 1))
            add_feature(listing, pixi, *feature);
    add_settings(listing, workspace);
    if (!str_equal(data_text(environment, "no-default-feature"), "true"))
        add_feature(listing, pixi, NULL);
}
