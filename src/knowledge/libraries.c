#include "knowledge/libraries.h"

#include "base/map.h"
#include "base/path.h"
#include "knowledge/cuda.h"

#include <string.h>

const char *library_stem(Arena *arena, const char *file_name) {
    enum { HASH_DIGITS = 8 };
    char *stem = str_slice(arena, file_name, strcspn(file_name, "."));
    char *dash = strrchr(stem, '-');
    if (dash && strspn(dash + 1, "0123456789abcdef") == HASH_DIGITS && !dash[1 + HASH_DIGITS])
        *dash = '\0';
    return stem;
}

static const Row *row_of_stem(Knowledge *knowledge, const char *stem) {
    Table table = knowledge_table(knowledge, "libraries.tsv");
    FOR_EACH (row, table)
        if (str_matches(stem, row_text(row, "file")))
            return row;
    return NULL;
}

static LibraryKind look_up_kind(Knowledge *knowledge, const char *file_name) {
    static const char *const roles[] = {
        [ROLE_DRIVER] = "driver",   [ROLE_RUNTIME] = "runtime",       [ROLE_CORE] = "core",
        [ROLE_FEATURE] = "feature", [ROLE_PERIPHERAL] = "peripheral", [ROLE_SUPPORT] = "support"};
    const Row *row = row_of_stem(knowledge, library_stem(knowledge_arena(knowledge), file_name));
    LibraryKind kind = {.id = row_text(row, "id"),
                        .title = row_text(row, "title"),
                        .wheel = row_text(row, "wheel"),
                        .conda = row_text(row, "conda")};
    for (size_t i = 0; i < ARRAY_COUNT(roles); i++)
        if (str_equal(row_text(row, "role"), roles[i]))
            kind.role = (LibraryRole)i;
    return kind;
}

static void *no_kinds(Knowledge *knowledge) {
    return ARENA_NEW(knowledge_arena(knowledge), Map);
}

LibraryKind library_kind(Knowledge *knowledge, const char *file_name) {
    Arena *arena = knowledge_arena(knowledge);
    Map *known = knowledge_derived(knowledge, "library kinds", no_kinds);
    LibraryKind *kind = map_get(known, file_name);
    if (!kind) {
        kind = ARENA_NEW(arena, LibraryKind);
        *kind = look_up_kind(knowledge, file_name);
        map_set(arena, known, str_copy(arena, file_name), kind);
    }
    return *kind;
}

const char *library_soname(Knowledge *knowledge, const char *stem, Version cuda) {
    Arena *arena = knowledge_arena(knowledge);
    StrList steps = str_words(arena, row_text(row_of_stem(knowledge, stem), "sonames"), " ");
    if (!steps.count || !version_known(cuda_driver_floor(knowledge, cuda, false)))
        return NULL;
    Version release = version_prefix(cuda, 2);
    const char *suffix = release.text;
    FOR_EACH (step, steps)
        if (!version_below(cuda, version_parse(*step)))
            suffix = str_after(*step, "=");
    return str_format(arena, "%s.so.%s", stem, suffix);
}

Version cuda_of_library(Knowledge *knowledge, const char *soname) {
    enum { OLDEST = 11, LATE_MINOR = 8 };
    const char *stem = library_stem(knowledge_arena(knowledge), soname), *name;
    Version found = {0};
    for (int major = OLDEST;
         (name = library_soname(knowledge, stem,
                                version_of(major, major == OLDEST ? LATE_MINOR : 0, -1)));
         major++) {
        if (!str_equal(name, soname))
            continue;
        if (version_known(found))
            return (Version){0};
        found = version_of(major, -1, -1);
    }
    return found;
}

const char *library_wheel(Arena *arena, LibraryKind kind, Version cuda) {
    /* From CUDA 13 on, only the libraries released apart from the toolkit keep a suffix. */
    static const char *const apart[] = {"cudnn", "nccl",     "cusparselt", "nvshmem",
                                        "cudss", "cutensor", "tensorrt"};
    int major = cuda.part[0];
    if (!kind.wheel || major < 11)
        return NULL;
    bool suffixed = major < 13;
    for (size_t i = 0; i < ARRAY_COUNT(apart); i++)
        suffixed |= str_equal(kind.id, apart[i]);
    return suffixed ? str_format(arena, "%s-cu%d", kind.wheel, major) : kind.wheel;
}

bool library_is_in_compat_folder(Arena *arena, const char *path) {
    if (!str_contains(path, "compat"))
        return false;
    const char *folder = path_parent(arena, path), *name = path_name(folder);
    if (str_equal(name, "lib") || str_equal(name, "lib64") || str_equal(name, "lib.real"))
        name = path_name(path_parent(arena, folder));
    return strlist_contains(str_words(arena, name, "-_.0123456789"), "compat");
}
