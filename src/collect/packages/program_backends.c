#include "collect/packages/program_backends.h"

#include "base/path.h"

static const Traits *traits_of_program(const Stack *stack) {
    Loads loads = process_loads(stack->process);
    TraitRows rows = packages_with_trait(stack->collector->knowledge, TRAIT_PROGRAMS);
    FOR_EACH (row, rows)
        FOR_EACH (load, loads)
            if (trait_matches(row->traits, TRAIT_PROGRAMS, path_name((*load)->name)))
                return row->traits;
    return NULL;
}

/* Of the builds for several CUDA versions, the oldest asks least of the driver. */
static const char *find_backend(const Stack *stack, const Traits *traits) {
    Collector *collector = stack->collector;
    Arena *arena = collector->arena;
    const char *home = process_loads(stack->process).items[0]->origin;
    StrList folders = trait_list(arena, traits, TRAIT_FOLDERS);
    FOR_EACH (folder, folders) {
        const char *pattern = path_join(arena, *folder, traits->value[TRAIT_BACKEND]);
        StrList found = home ? tree_glob_in(collector->tree, home, pattern) : (StrList){0};
        if (found.count)
            return path_normalize(arena, found.items[0]);
    }
    return NULL;
}

bool program_open_backend(Stack *stack) {
    const Traits *traits = traits_of_program(stack);
    if (!traits || !traits->value[TRAIT_BACKEND])
        return false;
    Loads loads = process_loads(stack->process);
    FOR_EACH (load, loads)
        if (trait_matches(traits, TRAIT_BACKEND, path_name((*load)->name)))
            return true;
    const char *backend = find_backend(stack, traits);
    if (backend) {
        Arena *arena = stack->collector->arena;
        VEC_PUSH(arena, stack->own_patterns, path_name(backend));
        /* The program puts the back end's folder on the search path. */
        StrList needed = summaries_get(stack->collector->summaries, backend, 0)->needed;
        for (size_t i = needed.count; i-- > 0;)
            if (library_kind(stack->collector->knowledge, needed.items[i]).role > ROLE_DRIVER)
                stack_open_match(stack, path_parent(arena, backend), needed.items[i], NEED_FOR_GPU);
        stack_open(stack, backend, NULL, NEED_FOR_GPU);
    }
    return true;
}
