#include "knowledge/releases.h"

#include "base/map.h"

#include <string.h>

static void add_archs(Arena *arena, ArchList *archs, const char *list, bool ptx) {
    StrList words = str_words(arena, list, " ");
    FOR_EACH (word, words) {
        Arch arch = {capability_parse(*word), (*word)[strspn(*word, "0123456789.")], ptx};
        if (arch.capability)
            archs_insert(arena, archs, arch);
    }
}

ArchList archs_of_row(Arena *arena, const Row *row) {
    ArchList archs = {0};
    add_archs(arena, &archs, row_text(row, "sass"), false);
    if (archs.count)
        add_archs(arena, &archs, row_text(row, "ptx"), true);
    return archs;
}

static Version range_end(const char *range) {
    return version_parse(str_contains(range, "-") ? str_after(range, "-") : range);
}

bool range_holds(const char *range, Version version) {
    return !version_below(version, version_parse(range)) &&
           !version_below(range_end(range), version);
}

static Builds read_builds(Knowledge *knowledge, const char *package) {
    Arena *arena = knowledge_arena(knowledge);
    Table table = knowledge_table(knowledge, "releases.tsv");
    Builds builds = {0};
    FOR_EACH (row, table) {
        if (!str_equal(row_text(row, "package"), package))
            continue;
        Build *build = VEC_ADD(arena, builds);
        *build = (Build){.package = package,
                         .first = row_version(row, "version"),
                         .last = range_end(row_text(row, "version")),
                         .cuda = row_version(row, "cuda"),
                         .cudnn = row_version(row, "cudnn"),
                         .platforms = str_words(arena, row_text(row, "platforms"), " "),
                         .channels = str_words(arena, row_text(row, "channels"), " "),
                         .pythons = str_words(arena, row_text(row, "pythons"), " "),
                         .unconfirmed = str_contains(row_text(row, "source"), "unconfirmed") &&
                                        !str_contains(row_text(row, "source"), "measured")};
        build->archs = archs_of_row(arena, row);
    }
    return builds;
}

static void *none_read(Knowledge *knowledge) {
    return ARENA_NEW(knowledge_arena(knowledge), Map);
}

Builds builds_of(Knowledge *knowledge, const char *package) {
    Arena *arena = knowledge_arena(knowledge);
    Map *read = knowledge_derived(knowledge, "releases.tsv", none_read);
    Builds *builds = package ? map_get(read, package) : &(Builds){0};
    if (!builds) {
        builds = ARENA_NEW(arena, Builds);
        package = str_copy(arena, package);
        *builds = read_builds(knowledge, package);
        map_set(arena, read, package, builds);
    }
    return *builds;
}

bool build_is_release(const Build *build, Version version) {
    return !version_below(version, build->first) && !version_below(build->last, version);
}

bool build_has_python(const Build *build, Version python) {
    FOR_EACH (range, build->pythons)
        if (range_holds(*range, python))
            return true;
    return !build->pythons.count;
}

static const char *specifier_of(Knowledge *knowledge, const Row *row) {
    const char *torch = row_text(row, "torch");
    if (!torch || !is_digit(*torch))
        return torch;
    return str_format(knowledge_arena(knowledge), "==%s%s", torch,
                      version_parse(torch).count < 3 ? ".*" : "");
}

const char *companion_needs(Knowledge *knowledge, const char *package, const char *release) {
    static const char *const names[] = {"companions.tsv", "extensions.tsv"};
    for (size_t i = 0; i < ARRAY_COUNT(names); i++) {
        Table table = knowledge_table(knowledge, names[i]);
        FOR_EACH (row, table)
            if (str_equal(row_text(row, "package"), package) &&
                str_equal(row_text(row, "version"), release))
                return specifier_of(knowledge, row);
    }
    return NULL;
}

CompanionReleases companions_for(Knowledge *knowledge, const char *package, Version torch) {
    Arena *arena = knowledge_arena(knowledge);
    Table table = knowledge_table(knowledge, "companions.tsv");
    CompanionReleases releases = {0};
    Version exact = version_of(torch.part[0], torch.part[1], torch.part[2]);
    FOR_EACH (row, table) {
        if (!version_known(torch) || !str_equal(row_text(row, "package"), package))
            continue;
        const char *needs = row_text(row, "torch");
        bool open_ended = str_starts(needs, ">=");
        Version bound = version_parse(open_ended ? needs + 2 : needs);
        /* An open end is a promise only from torch 2 on, whose companions can use a stable ABI. */
        if (open_ended ? bound.part[0] >= 2 && !version_below(torch, bound)
                       : version_agrees(bound, exact))
            VEC_PUSH(arena, releases, (CompanionRelease){row_text(row, "version"), open_ended});
    }
    return releases;
}

const char *companion_for(Knowledge *knowledge, const char *package, Version torch) {
    CompanionReleases releases = companions_for(knowledge, package, torch);
    return releases.count ? releases.items[releases.count - 1].release : NULL;
}
