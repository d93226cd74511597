/* pylock.toml (PEP 751): a flat list, in which a marker says when each package is installed. */
#include "project/listing.h"

static StrList take_names(Listing *listing, const char *key, StrList by_default) {
    StrList offered = data_texts(listing->arena, data_get(listing->file->root, key));
    StrList taken = {0};
    FOR_EACH (name, by_default)
        VEC_PUSH(listing->arena, taken, normal_name(listing->arena, *name));
    FOR_EACH (name, offered)
        if (listing_takes(listing, *name, false))
            VEC_PUSH(listing->arena, taken, normal_name(listing->arena, *name));
    return taken;
}

static void check_environments(Listing *listing) {
    const DataNode *stated = data_get(listing->file->root, "environments");
    StrList markers = data_texts(listing->arena, stated);
    FOR_EACH (marker, markers)
        if (listing_holds(listing, listing->file, stated->line, *marker) != NO)
            return;
    if (markers.count)
        listing_unread(listing, listing->file, stated->line,
                       "makes the lock for other platforms or Pythons only");
}

static const char *direct_place(const DataNode *package) {
    static const char *const places[] = {"archive.url", "archive.path", "vcs.url", "vcs.path",
                                         "directory.path"};
    const char *place = NULL;
    for (size_t i = 0; !place && i < ARRAY_COUNT(places); i++)
        place = data_text(package, places[i]);
    return place;
}

void read_pylock(Listing *listing) {
    const ProjectFile *file = listing->file;
    const DataNode *pythons = data_get(file->root, "requires-python");
    DataEntries packages = data_entries(data_get(file->root, "packages"));
    if (pythons)
        listing->pythons = (Cited){pythons->text, project_file_line(file, pythons->line)};
    listing->environment.extras = take_names(listing, "extras", (StrList){0});
    listing->environment.groups =
        take_names(listing, "dependency-groups",
                   data_texts(listing->arena, data_get(file->root, "default-groups")));
    check_environments(listing);
    FOR_EACH (entry, packages) {
        const DataNode *package = entry->value, *wheels = data_get(package, "wheels");
        Truth holds = listing_charge(listing, 1) ? listing_holds(listing, file, package->line,
                                                                 data_text(package, "marker"))
                                                 : NO;
        const char *folder = data_text(package, "directory.path");
        const char *index = data_text(package, "index");
        /* pip names no index, but the place of a wheel tells it. */
        if (!index && data_entries(wheels).count)
            index = data_text(wheels->entries.items->value, "url");
        if (holds != NO && !str_equal(folder, ".") && !str_equal(folder, ""))
            listing_add_locked(listing, package,
                               (Listed){.url = direct_place(package),
                                        .index = index,
                                        .doubtful = holds == UNKNOWN,
                                        .wheels = wheels});
    }
}
