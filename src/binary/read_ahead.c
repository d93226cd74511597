#include "binary/read_ahead.h"

#include "base/map.h"
#include "base/path.h"
#include "os/thread.h"

typedef struct Job {
    const char *path;
    unsigned parts; /* 0 once it has been handed over */
    const CodeQuestion *question;
    Summary summary;
    struct Job *earlier; /* for the same file */
    /* Under the lock: */
    enum { WAITING, TAKEN, DONE } state;
    struct Job *next;
} Job;

struct ReadAhead {
    Arena *arena;
    Summaries *summaries;
    Summaries *own; /* the second thread's, in an arena of their own */
    Map by_path, by_name;
    Thread *thread;
    size_t added;
    /* Under the lock: */
    Job *first, *last; /* from the first that may be waiting */
    bool stopping;
};

/* Called with the lock, which it gives up while it reads. */
static void perform(ReadAhead *ahead, Summaries *reader, Job *job) {
    job->state = TAKEN;
    os_thread_unlock(ahead->thread);
    summary_extend(reader, job->path, job->parts, job->question, &job->summary);
    os_thread_lock(ahead->thread);
    job->state = DONE;
    os_thread_wake(ahead->thread);
}

static void perform_next_or_wait(ReadAhead *ahead, Summaries *reader) {
    while (ahead->first && ahead->first->state != WAITING)
        ahead->first = ahead->first->next;
    if (ahead->first)
        perform(ahead, reader, ahead->first);
    else
        os_thread_wait(ahead->thread);
}

static void *work(void *context) {
    ReadAhead *ahead = context;
    os_thread_lock(ahead->thread);
    while (!ahead->stopping)
        perform_next_or_wait(ahead, ahead->own);
    os_thread_unlock(ahead->thread);
    return NULL;
}

static bool is_for(const ReadAhead *ahead, const Job *job, const char *path) {
    FileInfo asked = summaries_find(ahead->summaries, path)->info, read = job->summary.info;
    return str_equal(job->path, path) || (asked.inode == read.inode && asked.device == read.device);
}

static void hand_over(ReadAhead *ahead, Job *job, const char *path, unsigned parts) {
    for (; job; job = job->earlier) {
        if (!(job->parts & parts))
            continue;
        os_thread_lock(ahead->thread);
        if (job->state == WAITING)
            perform(ahead, ahead->summaries, job);
        while (job->state != DONE)
            perform_next_or_wait(ahead, ahead->summaries);
        os_thread_unlock(ahead->thread);
        if (is_for(ahead, job, path)) {
            job->parts = 0;
            summaries_adopt(ahead->summaries, path, &job->summary);
        }
    }
}

static void supply(void *context, const char *path, unsigned parts) {
    ReadAhead *ahead = context;
    hand_over(ahead, map_get(&ahead->by_path, path), path, parts);
    hand_over(ahead, map_get(&ahead->by_name, path_name(path)), path, parts);
}

static void release(void *arena) {
    arena_destroy(arena);
}

ReadAhead *read_ahead_start(Arena *arena, Tree *tree, Summaries *summaries) {
    if (!tree_is_host(tree))
        return NULL;
    Arena *own = arena_create();
    arena_adopt(arena, release, own);
    ReadAhead *ahead = ARENA_NEW(arena, ReadAhead);
    *ahead = (ReadAhead){arena, summaries, summaries_create(own, tree_of_host(own)),
                         .thread = os_thread_create(arena)};
    summaries_set_supplier(summaries, supply, ahead);
    return ahead;
}

static unsigned parts_of(const Job *job) {
    unsigned parts = 0;
    for (; job; job = job->earlier)
        parts |= job->parts;
    return parts;
}

static void add(ReadAhead *ahead, Map *jobs, const char *key, const char *path, unsigned parts,
                const CodeQuestion *question) {
    enum { FEWEST_JOBS = 4 }; /* that pay for a thread */
    const Summary *known = summaries_find(ahead->summaries, path);
    parts &= ~parts_of(map_get(&ahead->by_path, path)) &
             ~parts_of(map_get(&ahead->by_name, path_name(path))) & ~(known ? known->parts : 0);
    if (!parts || (known && known->state != BINARY_OK))
        return;
    Job *job = ARENA_NEW(ahead->arena, Job);
    *job = (Job){path, parts, question, known ? *known : (Summary){0}, map_get(jobs, key)};
    map_set(ahead->arena, jobs, key, job);
    os_thread_lock(ahead->thread);
    bool urgent = jobs == &ahead->by_name && ahead->first;
    job->next = urgent ? ahead->first : NULL;
    *(ahead->first && !urgent ? &ahead->last->next : &ahead->first) = job;
    ahead->last = urgent ? ahead->last : job;
    os_thread_unlock(ahead->thread);
    os_thread_wake(ahead->thread);
    if (++ahead->added == FEWEST_JOBS)
        os_thread_start(ahead->thread, work, ahead);
}

void read_ahead_add(ReadAhead *ahead, const char *path, unsigned parts,
                    const CodeQuestion *question) {
    if (ahead)
        add(ahead, &ahead->by_path, path, path, parts, question);
}

void read_ahead_add_library(ReadAhead *ahead, const char *path, unsigned parts,
                            const CodeQuestion *question) {
    if (ahead)
        add(ahead, &ahead->by_name, path_name(path), path, parts, question);
}

const Summary *read_ahead_peek(ReadAhead *ahead, const char *path) {
    if (!ahead)
        return NULL;
    const Job *job = map_get(&ahead->by_path, path);
    os_thread_lock(ahead->thread);
    bool done = job && job->state == DONE;
    os_thread_unlock(ahead->thread);
    return done ? &job->summary : summaries_find(ahead->summaries, path);
}

void read_ahead_stop(ReadAhead *ahead) {
    if (!ahead)
        return;
    os_thread_lock(ahead->thread);
    ahead->stopping = true;
    os_thread_unlock(ahead->thread);
    os_thread_wake(ahead->thread);
    os_thread_join(ahead->thread);
    summaries_set_supplier(ahead->summaries, NULL, NULL);
}
