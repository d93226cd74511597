/* Whether a command's output shows a CUDA failure. This is settled before the machine is looked at,
 * so that any other failure costs nothing and gets nothing added. */
#pragma once

#include "engine/run.h"

typedef struct {
    Trouble trouble;
    bool may_be_meant; /* it went on without a GPU, which is no fault where there is none to use */
} Suspected;

/* `used_cuda`: one of the command's processes was seen with a component or a CUDA library. */
Suspected trouble_in_output(Arena *arena, Lines lines, EndingKind ending, bool used_cuda);
