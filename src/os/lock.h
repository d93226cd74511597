/* A lock file. The programs that os_subprocess_run() starts hold the lock too, so it lasts while
 * one of them outlives this process. */
#pragma once

#include <stdbool.h>

typedef struct {
    bool held;
    int descriptor;
} Lock;

/* Gives 0 or an errno value: EWOULDBLOCK where another holds it and `wait` is false, and ENOENT
 * where the folder is absent or its last holder has removed the file. */
int os_lock(const char *path, bool wait, Lock *lock);
/* Removes the file. */
void os_unlock(const char *path, Lock *lock);
