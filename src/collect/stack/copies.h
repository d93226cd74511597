/* Copies of a library that are installed and would not be loaded: the right one that is shadowed,
 * the one that lies off the search path, and the suspicious one that does no harm. */
#pragma once

#include "collect/stack/stack.h"

/* Fills in `library->others`. Looks no further where the library is sound, lies in the target's
 * own folders, and no LD_LIBRARY_PATH offers another. */
void copies_find(Stack *stack, const Load *load, Library *library);
