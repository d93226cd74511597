/* The requirements of installed wheels that are not met, as `pip check` finds them, and those of
 * the extras that others ask for. */
#pragma once

#include "repair/inventory.h"

typedef struct {
    const char *package, *needs; /* names */
    const char *words;           /* "vllm 0.6.0 requires torch==2.4.0" */
} Unmet;

typedef VEC(Unmet) UnmetList;

UnmetList requirements_unmet(const Environment *environment, Inventory inventory, bool arm);
/* The words of the first in `after` that is not in `before`; or NULL. */
const char *requirements_newly_unmet(UnmetList before, UnmetList after);
