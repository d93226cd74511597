#include "engine/failures.h"

#include <string.h>

void failures_state(Arena *arena, Gaps *gaps) {
    const ReadFailure *failure = os_failure();
    if (failure)
        gaps_add(arena, gaps, str_copy(arena, failure->path),
                 str_format(
                     arena,
                     "the system failed to read it (%s), so what seems to be missing may be there",
                     strerror(failure->error)))
            ->topic = GAP_READ_FAILURE;
}

const char *failures_refusal(Arena *arena, Tree *tree, const char *name, const char *refusal) {
    const ReadFailure *failure = os_failure();
    if (!tree_renew(tree))
        return str_format(arena, "%s leads to more paths than the limit of about 400,000",
                          name ? name : "the active Python");
    if (refusal && failure)
        return str_format(arena, "%s cannot be read: %s", failure->path, strerror(failure->error));
    return refusal;
}
