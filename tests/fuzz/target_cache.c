/* ld.so.cache, and the ld.so.conf that stands in for it. */
#include "harness.h"
#include "loader/cache.h"

#include <elf.h>

void fuzz_cache(Arena *arena, Sample sample) {
    static const unsigned machines[] = {0, EM_X86_64, EM_AARCH64, EM_PPC64};
    SampleFiles files = sample_files(arena, sample);
    files.items[0].path = "/etc/ld.so.cache";
    Tree *tree = tree_of_files(arena, files, false);
    if (files.count > 1)
        tree_expect_ldconfig(tree);
    const LoaderCache *cache = loader_cache_read(arena, tree);
    for (size_t i = 0; i < ARRAY_COUNT(machines); i++) {
        StrList paths = loader_cache_lookup(arena, tree, cache, "libcuda.so.1", machines[i]);
        FOR_EACH (path, paths)
            tree_real_path(tree, *path);
    }
}
