/* Whether a project's tool would install from the lock, or first lock again. */
#pragma once

#include "project/selection.h"

/* `declared` is the pyproject.toml beside the lock, read with the same choices. */
bool lock_is_up_to_date(Knowledge *knowledge, const Selection *declared, const Selection *lock);
