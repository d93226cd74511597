/* uv.lock: a graph of all that any platform, Python or extra could need, with markers on its edges.
 * One name may have several releases, of which the edges choose. */
#include "project/listing.h"

#include <string.h>

typedef struct Locked {
    const DataNode *table;
    struct Locked *namesake;
    Truth reached; /* UNKNOWN: only under a marker that cannot be decided */
    StrList extras, needs;
    bool own;
} Locked;

typedef struct {
    Locked *package; /* NULL for the lock's own list */
    const DataNode *edges;
    Truth certain;
} Visit;

typedef struct {
    Listing *listing;
    Arena *arena;
    VEC(Locked) packages;
    Map by_name;
    VEC(Visit) visits;
} Graph;

static bool same_source(const DataNode *a, const DataNode *b) {
    DataEntries entries = data_entries(a);
    FOR_EACH (entry, entries) {
        const DataNode *other = data_get(b, entry->key);
        if (!other || !str_equal(other->text, entry->value->text))
            return false;
    }
    return true;
}

static bool is_for_environment(Graph *graph, const DataNode *list) {
    DataEntries markers = data_entries(list);
    FOR_EACH (marker, markers)
        if (listing_holds(graph->listing, graph->listing->file, marker->line,
                          marker->value->text) != NO)
            return true;
    return !markers.count;
}

/* An edge names the version and the source where the name alone would not tell. The requirements of
 * a script name neither, and then the package's own markers decide. */
static Locked *end_of(Graph *graph, const DataNode *edge) {
    const char *name = data_text(edge, "name"), *version = data_text(edge, "version");
    const DataNode *source = data_get(edge, "source");
    Locked *first = name ? map_get(&graph->by_name, name) : NULL;
    for (Locked *each = first; each && listing_charge(graph->listing, 1); each = each->namesake) {
        if (!first->namesake)
            return each;
        if (version || source
                ? (!version || str_equal(version, data_text(each->table, "version"))) &&
                      same_source(source, data_get(each->table, "source"))
                : is_for_environment(graph, data_get(each->table, "resolution-markers")))
            return each;
    }
    listing_fail(graph->listing, graph->listing->file, edge->line,
                 "needs a package that the lock lacks");
    return NULL;
}

static void plan_visit(Graph *graph, Locked *package, const DataNode *edges, Truth certain) {
    if (edges)
        VEC_PUSH(graph->arena, graph->visits, (Visit){package, edges, certain});
}

static void reach(Graph *graph, Locked *package, StrList extras, Truth certain) {
    if (package->reached == NO || (package->reached == UNKNOWN && certain == YES)) {
        package->reached = certain;
        package->extras = (StrList){0};
        plan_visit(graph, package, data_get(package->table, "dependencies"), certain);
    }
    FOR_EACH (extra, extras) {
        if (!listing_charge(graph->listing, 1) || strlist_contains(package->extras, *extra))
            continue;
        VEC_PUSH(graph->arena, package->extras, *extra);
        plan_visit(graph, package,
                   data_get(data_get(package->table, "optional-dependencies"), *extra), certain);
    }
}

static bool is_root(const Locked *package) {
    return str_equal(data_text(package->table, "source.editable"), ".") ||
           str_equal(data_text(package->table, "source.virtual"), ".");
}

static StrList extras_of(Arena *arena, const DataNode *edge) {
    const DataNode *extras = data_get(edge, "extra");
    return data_texts(arena, extras ? extras : data_get(edge, "extras"));
}

static void note_request(Graph *graph, const DataNode *edge, bool doubtful) {
    if (data_text(edge, "name") && listing_charge(graph->listing, 1))
        VEC_PUSH(graph->arena, graph->listing->requested,
                 (Listed){data_text(edge, "name"), .extras = extras_of(graph->arena, edge),
                          .doubtful = doubtful});
}

/* An edge leaves out an extra that brings nothing, which these lists still have. */
static void note_requirements(Graph *graph, const DataNode *package) {
    DataEntries usual = data_entries(data_at(package, "metadata.requires-dist"));
    DataEntries groups = data_entries(data_at(package, "metadata.requires-dev"));
    FOR_EACH (entry, usual)
        note_request(graph, entry->value, true);
    FOR_EACH (group, groups)
        FOR_EACH (entry, group->value->entries)
            note_request(graph, entry->value, true);
}

static void follow(Graph *graph, Visit visit) {
    FOR_EACH (entry, visit.edges->entries) {
        const DataNode *edge = entry->value;
        Truth holds = listing_holds(graph->listing, graph->listing->file, edge->line,
                                    data_text(edge, "marker"));
        Locked *end = holds == NO || graph->listing->problem ? NULL : end_of(graph, edge);
        if (!end)
            continue;
        if (visit.package)
            VEC_PUSH(graph->arena, visit.package->needs, data_text(end->table, "name"));
        if (visit.package && is_root(visit.package))
            note_request(graph, edge, holds != YES || end->own);
        reach(graph, end, extras_of(graph->arena, edge), holds == YES ? visit.certain : UNKNOWN);
    }
}

/* Extras and groups that exclude each other are told apart in markers, by names of this form. */
static void state_choice(Graph *graph, const char *kind, const char *package, const char *name) {
    VEC_PUSH(
        graph->arena, graph->listing->environment.extras,
        normal_name(graph->arena, str_format(graph->arena, "%s-%zu-%s%s%s", kind, strlen(package),
                                             package, *name ? "-" : "", name)));
}

static void start_groups(Graph *graph, Locked *package, const DataNode *table, bool by_default) {
    const ProjectFile *pyproject = project_file_beside(graph->listing->file, "pyproject.toml");
    DataEntries groups = data_entries(table);
    FOR_EACH (group, groups) {
        if (!listing_takes(graph->listing, group->key,
                           by_default && uv_installs_group(graph->arena, pyproject, group->key)))
            continue;
        if (package)
            state_choice(graph, "group", data_text(package->table, "name"), group->key);
        plan_visit(graph, package, group->value, YES);
    }
}

static void start_at(Graph *graph, Locked *package) {
    const char *name = data_text(package->table, "name");
    DataEntries offered = data_entries(data_get(package->table, "optional-dependencies"));
    StrList extras = {0};
    state_choice(graph, "project", name, "");
    note_requirements(graph, package->table);
    FOR_EACH (extra, offered) {
        if (!listing_takes(graph->listing, extra->key, false))
            continue;
        state_choice(graph, "extra", name, extra->key);
        VEC_PUSH(graph->arena, extras, extra->key);
    }
    reach(graph, package, extras, YES);
    start_groups(graph, package, data_get(package->table, "dev-dependencies"), true);
}

/* `uv sync` installs the project in the lock's folder, or all members where there is none. */
static void start(Graph *graph) {
    Listing *listing = graph->listing;
    const DataNode *manifest = data_get(listing->file->root, "manifest");
    StrList members = data_texts(graph->arena, data_get(manifest, "members"));
    bool has_root = false;
    FOR_EACH (package, graph->packages)
        has_root |= package->own = is_root(package);
    FOR_EACH (name, members) {
        Locked *member = map_get(&graph->by_name, *name);
        if (member)
            member->own = true;
    }
    FOR_EACH (package, graph->packages) {
        const char *name = data_text(package->table, "name");
        if (!package->own || !listing_charge(listing, WORK_OF_FILE / 64))
            continue;
        VEC_PUSH(graph->arena, listing->own, name);
        if (is_root(package) || listing_takes(listing, name, !has_root))
            start_at(graph, package);
    }
    plan_visit(graph, NULL, data_get(manifest, "requirements"), YES);
    start_groups(graph, NULL, data_get(manifest, "dependency-groups"), true);
}

static void index_packages(Graph *graph) {
    DataEntries tables = data_entries(data_get(graph->listing->file->root, "package"));
    FOR_EACH (table, tables)
        if (data_text(table->value, "name") && listing_charge(graph->listing, 1))
            VEC_PUSH(graph->arena, graph->packages, (Locked){table->value, .reached = NO});
    FOR_EACH (package, graph->packages) {
        const char *name = data_text(package->table, "name");
        package->namesake = map_get(&graph->by_name, name);
        map_set(graph->arena, &graph->by_name, name, package);
    }
}

static void add_package(Graph *graph, const Locked *package) {
    static const char *const places[] = {"url", "git", "path", "directory", "editable", "virtual"};
    const DataNode *source = data_get(package->table, "source");
    Listed listed = {.extras = package->extras,
                     .index = data_text(source, "registry"),
                     .doubtful = package->reached == UNKNOWN,
                     .wheels = data_get(package->table, "wheels"),
                     .needs = package->needs};
    for (size_t i = 0; !listed.url && i < ARRAY_COUNT(places); i++)
        listed.url = data_text(source, places[i]);
    listing_add_locked(graph->listing, package->table, listed);
}

void read_uv_lock(Listing *listing) {
    const ProjectFile *file = listing->file;
    const DataNode *pythons = data_get(file->root, "requires-python");
    Graph graph = {listing, listing->arena};
    listing->pythons = (Cited){pythons->text, project_file_line(file, pythons->line)};
    index_packages(&graph);
    start(&graph);
    const DataNode *supported = data_get(file->root, "supported-markers");
    if (!is_for_environment(&graph, supported)) {
        listing_unread(listing, file, supported->line,
                       "makes the lock for other platforms or Pythons only");
        return;
    }
    for (size_t i = 0; i < graph.visits.count && !listing->problem; i++)
        follow(&graph, graph.visits.items[i]);
    FOR_EACH (package, graph.packages)
        if (package->reached != NO && !package->own)
            add_package(&graph, package);
}
