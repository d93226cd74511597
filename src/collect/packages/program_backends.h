/* Programs whose GPU code lies in a back end that they look for as they start, such as llama.cpp's.
 */
#pragma once

#include "collect/stack/stack.h"

/* Opens the back end of the started program, where a row of data/packages.tsv describes it. Returns
 * whether one does. */
bool program_open_backend(Stack *stack);
