/* A diagnosis as a reply that a maintainer could post as it is. */
#pragma once

#include "engine/engine.h"

/* A verbose one shows every finding in full, and what the facts were. */
const char *markdown_reply(Arena *arena, const Diagnosis *diagnosis, bool verbose);
