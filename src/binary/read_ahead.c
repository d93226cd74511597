#include "binary/read_ahead.h"

#include "os/thread.h"

#include <stdatomic.h>

struct ReadAhead {
    Summaries *summaries;
    ReadJobs jobs;
    atomic_size_t next;
    Thread *thread;
    Summaries *own;          /* the thread's, in an arena of their own */
    const Summary **results; /* by job; NULL for those that the first thread took */
};

static void *work(void *context) {
    ReadAhead *ahead = context;
    for (size_t i; (i = atomic_fetch_add(&ahead->next, 1)) < ahead->jobs.count;) {
        const ReadJob *job = &ahead->jobs.items[i];
        ahead->results[i] = summaries_read(ahead->own, job->path, job->parts, job->question);
    }
    return NULL;
}

static void release(void *arena) {
    arena_destroy(arena);
}

ReadAhead *read_ahead_start(Arena *arena, Tree *tree, Summaries *summaries, ReadJobs jobs) {
    enum { FEWEST_JOBS = 4 };
    if (jobs.count < FEWEST_JOBS || !tree_is_host(tree))
        return NULL;
    Arena *own = arena_create();
    arena_adopt(arena, release, own);
    ReadAhead *ahead = ARENA_NEW(arena, ReadAhead);
    ahead->summaries = summaries;
    ahead->jobs = jobs;
    ahead->own = summaries_create(own, tree_of_host(own));
    ahead->results = arena_array(arena, jobs.count, sizeof(const Summary *));
    ahead->thread = os_thread_start(arena, work, ahead);
    return ahead->thread ? ahead : NULL;
}

void read_ahead_finish(ReadAhead *ahead) {
    if (!ahead)
        return;
    for (size_t i; (i = atomic_fetch_add(&ahead->next, 1)) < ahead->jobs.count;) {
        const ReadJob *job = &ahead->jobs.items[i];
        summaries_read(ahead->summaries, job->path, job->parts, job->question);
    }
    os_thread_join(ahead->thread);
    for (size_t i = 0; i < ahead->jobs.count; i++)
        if (ahead->results[i])
            summaries_adopt(ahead->summaries, ahead->jobs.items[i].path, ahead->results[i]);
}
