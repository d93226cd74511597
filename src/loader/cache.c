#include "loader/cache.h"

#include "base/cursor.h"
#include "base/path.h"

#include <elf.h>
#include <string.h>

enum { OLD_HEADER = 16, OLD_ENTRY = 12, NEW_HEADER = 48, NEW_ENTRY = 24, LARGEST_CACHE = 16 << 20 };
enum { MOST_FOLDERS = 1024 };

static bool has_magic(Cursor data, uint64_t at, const char *magic) {
    cursor_at(&data, at);
    for (; *magic; magic++)
        if (cursor_u8(&data) != (unsigned char)*magic)
            return false;
    return true;
}

typedef struct {
    Cursor data;
    uint64_t entries, entry_size, count; /* where they start, their size and their number */
    uint64_t strings;                    /* what their string offsets count from */
} Layout;

typedef struct CacheEntry {
    const char *path;
    uint32_t flags;
    const struct CacheEntry *next; /* of the same name */
} CacheEntry;

static void read_layout(Layout *cache) {
    uint64_t start = 0;
    if (has_magic(cache->data, 0, "ld.so-1.7.0")) {
        cache->count = cursor_u32(cursor_at(&cache->data, 12));
        cache->entries = OLD_HEADER;
        cache->entry_size = OLD_ENTRY;
        cache->strings = OLD_HEADER + cache->count * OLD_ENTRY;
        start = (cache->strings + 7) / 8 * 8;
    }
    if (has_magic(cache->data, start, "glibc-ld.so.cache1.1")) {
        cache->count = cursor_u32(cursor_at(&cache->data, start + 20));
        cache->entries = start + NEW_HEADER;
        cache->entry_size = NEW_ENTRY;
        cache->strings = start;
    }
    /* The loader ignores the whole of a cache that ends within its entries. */
    if (cache->entries + cache->count * cache->entry_size > cache->data.size)
        cache->count = 0;
}

static Map index_entries(Arena *arena, Cursor data) {
    enum { LONGEST_NAME = 255 };
    Layout layout = {data};
    read_layout(&layout);
    Map by_name = {0};
    for (uint64_t i = layout.count; i-- > 0;) {
        uint32_t flags = cursor_u32(cursor_at(&data, layout.entries + i * layout.entry_size));
        const char *name =
            cursor_string_at(layout.data, layout.strings + cursor_u32(&data), LONGEST_NAME);
        const char *path =
            cursor_string_at(layout.data, layout.strings + cursor_u32(&data), LONGEST_PATH);
        if (!name || !path)
            continue;
        CacheEntry entry = {path, flags, map_get(&by_name, name)};
        map_set(arena, &by_name, name, arena_copy(arena, &entry, sizeof entry));
    }
    return by_name;
}

/* An included file counts where its `include` stands. `seen` ends loops. */
static void read_configuration(Arena *arena, Tree *tree, const char *file, StrList *seen,
                               StrList *folders) {
    enum { MOST_FILES = 256 };
    if (seen->count == MOST_FILES || strlist_contains(*seen, file))
        return;
    VEC_PUSH(arena, *seen, file);
    StrList lines = str_words(arena, tree_text(tree, file), "\n");
    FOR_EACH (line, lines) {
        const char *text = str_trim(arena, str_slice(arena, *line, strcspn(*line, "#")));
        if (*text == '/' && folders->count < MOST_FOLDERS)
            strlist_add_unique(arena, folders, text);
        StrList words = str_words(arena, str_starts(text, "include") ? text : NULL, " \t");
        for (size_t i = 1; i < words.count && seen->count < MOST_FILES; i++) {
            StrList included =
                tree_glob(tree, path_join(arena, path_parent(arena, file), words.items[i]));
            FOR_EACH (each, included)
                read_configuration(arena, tree, *each, seen, folders);
        }
    }
}

static StrList configured_folders(Arena *arena, Tree *tree) {
    StrList files = tree_glob(tree, "/etc/ld.so.conf"), seen = {0}, folders = {0};
    if (!files.count)
        files = tree_glob(tree, "/etc/ld.so.conf.d/*.conf");
    FOR_EACH (file, files)
        read_configuration(arena, tree, *file, &seen, &folders);
    return folders;
}

const LoaderCache *loader_cache_read(Arena *arena, Tree *tree) {
    static const char path[] = "/etc/ld.so.cache";
    LoaderCache *cache = tree_recall(tree, path);
    if (cache)
        return cache;
    cache = ARENA_NEW(arena, LoaderCache);
    char *data = NULL;
    size_t size = 0;
    if (tree_read(tree, path, LARGEST_CACHE, &data, &size) == 0)
        cache->by_name = index_entries(arena, cursor_over(data, size));
    if ((!data && !tree_is_host(tree)) || tree_expects_ldconfig(tree))
        cache->configured = configured_folders(arena, tree);
    tree_remember(tree, path, cache);
    return cache;
}

static bool is_for_machine(uint32_t flags, unsigned machine) {
    switch (flags & 0xff00) {
    case 0x0300:
        return !machine || machine == EM_X86_64;
    case 0x0500:
        return !machine || machine == EM_PPC64;
    case 0x0a00:
        return !machine || machine == EM_AARCH64;
    default:
        return false;
    }
}

StrList loader_cache_lookup(Arena *arena, Tree *tree, const LoaderCache *cache, const char *name,
                            unsigned machine) {
    StrList paths = {0};
    for (const CacheEntry *entry = map_get(&cache->by_name, name); entry; entry = entry->next)
        if (is_for_machine(entry->flags, machine))
            VEC_PUSH(arena, paths, entry->path);
    FOR_EACH (folder, cache->configured)
        if (tree_exists(tree, path_join(arena, *folder, name)))
            VEC_PUSH(arena, paths, path_join(arena, *folder, name));
    return paths;
}
