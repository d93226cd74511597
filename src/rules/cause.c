#include "rules/cause.h"

#include "base/str.h"

#define CAUSE_DESCRIPTOR(name, ...) {__VA_ARGS__},
static const CauseDescriptor descriptors[] = {CAUSES(CAUSE_DESCRIPTOR)};

const CauseDescriptor *cause_descriptor(Cause cause) {
    return &descriptors[cause];
}

const char *cause_id(Cause cause) {
    return descriptors[cause].id;
}

Cause cause_by_id(const char *id) {
    int cause = 0;
    while (cause < CAUSE_COUNT && !str_equal(descriptors[cause].id, id))
        cause++;
    return (Cause)cause;
}

bool cause_is_among(Cause cause, const Cause *list) {
    for (; list && *list != CAUSE_COUNT; list++)
        if (*list == cause)
            return true;
    return false;
}
