/* A second thread, for work that shares no arena with the first. */
#pragma once

#include "base/arena.h"

typedef struct Thread Thread;

/* NULL where none can be started, and the work is then left undone. It receives no signals. */
Thread *os_thread_start(Arena *arena, void *(*work)(void *), void *context);
void os_thread_join(Thread *thread);
