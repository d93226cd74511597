#include "os/thread.h"

#include <pthread.h>
#include <signal.h>

struct Thread {
    pthread_t id;
};

Thread *os_thread_start(Arena *arena, void *(*work)(void *), void *context) {
    Thread *thread = ARENA_NEW(arena, Thread);
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int error = pthread_create(&thread->id, NULL, work, context);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return error ? NULL : thread;
}

void os_thread_join(Thread *thread) {
    pthread_join(thread->id, NULL);
}
