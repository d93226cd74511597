#include "project/freshness.h"

#include "knowledge/planning.h"
#include "project/origin.h"

static bool is_same_variant(Variant a, Variant b) {
    return a.kind == b.kind && version_compare(a.cuda, b.cuda) == 0;
}

static Variant variant_of_index(Arena *arena, const Listed *listed) {
    return listed->index ? variant_of_url(arena, listed->index) : (Variant){0};
}

static bool is_from_same_place(Knowledge *knowledge, const Selection *declared,
                               const Listed *wanted, const Listed *locked) {
    const Listing *listing = &declared->listing;
    Variant got = variant_of_index(listing->arena, locked);
    if (wanted->url || locked->url)
        return wanted->url && locked->url;
    if (wanted->index || (!listing->index && !listing->extra_indexes.count))
        return is_same_variant(variant_of_index(listing->arena, wanted), got);
    Origin origin = origin_of(knowledge, declared, wanted);
    return !is_primary(knowledge, wanted->name) || !origin.channel ||
           is_same_variant(origin.variant, got);
}

static bool meets(Knowledge *knowledge, const Selection *declared, const Listed *wanted,
                  const Selection *lock) {
    Arena *arena = lock->listing.arena;
    const Listed *locked = listed_find(lock->packages, wanted->name, false);
    if (!locked)
        return wanted->limits;
    FOR_EACH (extra, wanted->extras)
        if (strlist_contains(locked->unserved, *extra))
            return false;
    return (!locked->release || listed_allows(arena, wanted, locked->release)) &&
           (wanted->limits || !follows_primary(knowledge, wanted->name) ||
            is_from_same_place(knowledge, declared, wanted, locked));
}

/* uv notes the requirements that it has locked for. */
static bool was_locked_with(const Listing *lock, const Listed *wanted) {
    FOR_EACH (extra, wanted->extras) {
        bool known = !lock->requested.count;
        FOR_EACH (request, lock->requested)
            known |=
                str_equal(request->name, wanted->name) && strlist_contains(request->extras, *extra);
        if (!known)
            return false;
    }
    return true;
}

static bool is_still_wanted(const Selection *declared, const Listed *request) {
    const Listed *wanted = listed_find(declared->packages, request->name, false);
    FOR_EACH (extra, request->extras)
        if (wanted && !strlist_contains(wanted->extras, *extra))
            return false;
    return wanted;
}

static StrList names_in(Arena *arena, const DataNode *list) {
    DataEntries entries = data_entries(list);
    StrList names = {0};
    FOR_EACH (entry, entries) {
        Dependency dependency = {data_text(entry->value, "name")};
        if (entry->value->text)
            dependency_parse(arena, entry->value->text, &dependency);
        if (dependency.name && names.count < MOST_CLAUSES)
            strlist_add_unique(arena, &names, dependency.name);
    }
    strlist_sort(&names);
    return names;
}

/* An override whose marker does not hold takes the package out, and so does an exclusion. */
static bool has_same_overrides(const Selection *declared, const Selection *lock,
                               const char *setting, const char *noted) {
    Arena *arena = lock->listing.arena;
    StrList now = names_in(arena, data_at(declared->listing.file->root, setting));
    StrList then = names_in(arena, data_at(lock->listing.file->root, noted));
    FOR_EACH (name, now) {
        bool in_force = false;
        FOR_EACH (listed, declared->listing.packages)
            in_force |= listed->replaces && str_equal(listed->name, *name);
        if (!in_force && listed_find(lock->packages, *name, false))
            return false;
    }
    return str_equal(str_join(arena, now, " "), str_join(arena, then, " "));
}

/* The tools keep a lock's releases for as long as they meet the requirements. */
bool lock_is_up_to_date(Knowledge *knowledge, const Selection *declared, const Selection *lock) {
    FOR_EACH (wanted, declared->packages)
        if (!strlist_contains(lock->listing.own, wanted->name) && !wanted->doubtful &&
            !(meets(knowledge, declared, wanted, lock) &&
              (wanted->limits || was_locked_with(&lock->listing, wanted))))
            return false;
    FOR_EACH (request, lock->listing.requested)
        if (!request->doubtful && !declared->listing.unread.count &&
            !is_still_wanted(declared, request))
            return false;
    return lock->listing.file->format != FORMAT_UV_LOCK ||
           (has_same_overrides(declared, lock, "tool.uv.override-dependencies",
                               "manifest.overrides") &&
            has_same_overrides(declared, lock, "tool.uv.exclude-dependencies",
                               "manifest.excludes"));
}
