#include "facts/fact.h"

Gap *gaps_put(Arena *arena, Gaps *gaps, Gap gap) {
    FOR_EACH (other, *gaps)
        if (str_equal(other->what, gap.what) && str_equal(other->why, gap.why)) {
            other->decisive = gap.decisive == YES ? YES : other->decisive;
            return other;
        }
    VEC_PUSH(arena, *gaps, gap);
    return &gaps->items[gaps->count - 1];
}

Gap *gaps_add(Arena *arena, Gaps *gaps, const char *what, const char *why) {
    return gaps_put(arena, gaps, (Gap){what, why, YES});
}

Gap *gaps_add_aside(Arena *arena, Gaps *gaps, const char *what, const char *why) {
    return gaps_put(arena, gaps, (Gap){what, why, NO});
}

bool gaps_have(Gaps gaps, GapTopic topic) {
    FOR_EACH (gap, gaps)
        if (gap->topic == topic)
            return true;
    return false;
}

void gaps_close(Gaps *gaps, GapTopic topic) {
    size_t kept = 0;
    FOR_EACH (gap, *gaps)
        if (gap->topic != topic)
            gaps->items[kept++] = *gap;
    gaps->count = kept;
}

bool gaps_are_decisive(Gaps gaps) {
    FOR_EACH (gap, gaps)
        if (gap->decisive == YES)
            return true;
    return false;
}

void gaps_put_decisive_first(Arena *arena, Gaps *gaps) {
    Gaps ordered = {0};
    for (int decisive = 1; decisive >= 0; decisive--)
        FOR_EACH (gap, *gaps)
            if ((gap->decisive == YES) == decisive)
                VEC_PUSH(arena, ordered, *gap);
    *gaps = ordered;
}
