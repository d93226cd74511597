/* A second thread, for work that shares no arena with the first. */
#pragma once

#include "base/arena.h"

#include <stdbool.h>

typedef struct Thread Thread;

Thread *os_thread_create(Arena *arena);
/* False where none can be started, and the work is then left undone. It receives no signals. */
bool os_thread_start(Thread *thread, void *(*work)(void *), void *context);
/* Waits for it to end, if it was started. */
void os_thread_join(Thread *thread);

/* The one lock over what the two threads share. Waiting gives it up until the other one wakes. */
void os_thread_lock(Thread *thread);
void os_thread_unlock(Thread *thread);
void os_thread_wait(Thread *thread);
void os_thread_wake(Thread *thread);
