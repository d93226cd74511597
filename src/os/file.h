/* Read-only access to this machine's files. Functions that return int give 0 or an errno value. */
#pragma once

#include "base/str.h"

#include <stdint.h>

typedef enum { FILE_REGULAR, FILE_DIRECTORY, FILE_LINK, FILE_DEVICE, FILE_OTHER } FileType;

typedef struct {
    FileType type;
    unsigned mode; /* permission bits */
    unsigned owner, group;
    uint64_t size;
    uint64_t device, inode; /* together they identify the file */
    int64_t modified;       /* nanoseconds since 1970 */
} FileInfo;

/* The first call below that failed for a reason that tells nothing about the file, such as EIO. */
typedef struct {
    int error;
    char path[4096];
} ReadFailure;

/* NULL where there has been none since the last os_forget_failure(). */
const ReadFailure *os_failure(void);
void os_forget_failure(void);

/* Watches one regular file, under whatever name it is opened, so that a command can refuse to write
 * over its own input. */
void os_watch_file(const char *path);
bool os_watched_file_was_read(void);
/* For what opens a file other than through os_open(). */
void os_note_reading(int descriptor);

int os_stat(const char *path, bool follow_link, FileInfo *info);
int os_read_link(Arena *arena, const char *path, const char **target);
int os_real_path(Arena *arena, const char *path, const char **real);
/* The names in a directory, without `.` and `..`, in no order. */
int os_list(Arena *arena, const char *path, StrList *names);

/* Opens a regular file and nothing else, since opening a pipe blocks and opening a device has
 * effects: EISDIR for a directory, EINVAL for the rest. */
int os_open(const char *path, int *descriptor, FileInfo *info);
/* Reads until `size` bytes or the end of the file. */
int os_read_at(int descriptor, uint64_t offset, void *data, size_t size, size_t *got);
void os_close(int descriptor);

/* Whether this process may read and write the file, by its mode, ACL and the device cgroup
 * (EACCES and EPERM respectively), without opening it. */
int os_may_read_write(const char *path);
int os_filesystem_size(const char *path, uint64_t *bytes);
