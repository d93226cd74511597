/* Characters that stand for ASCII ones. */
#pragma once

#include "base/str.h"

/* Typographic spaces, quotes and dashes and full-width forms become ASCII. Invisible and control
 * characters go. Returns `text` itself where nothing changes. */
const char *plain_characters(Arena *arena, const char *text);
