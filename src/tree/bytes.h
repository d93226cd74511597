/* Bytes that can be read at any offset: a file, a stretch of one, or what one decompresses to. */
#pragma once

#include "os/file.h"

/* Called as a packed file is read; with `done` equal to `total` once it is finished with. */
typedef struct {
    void (*report)(void *context, uint64_t done, uint64_t total);
    void *context;
} Progress;

/* What all the readers of one image, package or compressed text share. */
typedef struct {
    Arena *arena;
    Progress progress;
    const char *problem; /* the first reason to refuse it; continues its name: "is truncated" */
    uint64_t size, done; /* of its files, and how much of them has been read */
    uint64_t expanded, entries, link_bytes;
    struct Libarchive *libarchive;
    bool streamed; /* it is text, which is read once, and may expand further than an image */
    /* The compression ("gzip") whose data breaks off or is followed by other data; else NULL. */
    const char *damaged;
} Unpacking;

/* Records a problem unless one is known already. Where errno says that memory ran out, that is the
 * problem: the libraries that decode tell it from damage in no other common way. Returns EIO. */
int unpacking_fail(Unpacking *unpacking, const char *format, ...) PRINTF_LIKE(2);
/* These count against the limits of docs/limits.md, and fail beyond them. */
bool unpacking_count_entries(Unpacking *unpacking, uint64_t count);
bool unpacking_count_expansion(Unpacking *unpacking, uint64_t size);

typedef struct Bytes Bytes;

struct Bytes {
    /* Reads until `size` bytes or the end, and gives 0 or an errno value. */
    int (*read)(Bytes *self, uint64_t offset, void *data, size_t size, size_t *got);
    bool sequential;           /* stepping back more than BYTES_HISTORY means decompressing again */
    void (*rest)(Bytes *self); /* frees buffers until the next read; may be NULL */
};

enum { BYTES_HISTORY = 64 << 10 };

typedef struct {
    Bytes *bytes;
    uint64_t start, size;
} ByteSpan;

/* Fills `data` with up to `size` bytes and sets `*got`, to 0 at the end. Returns 0 or an errno. */
typedef int (*ReadBytes)(void *source, void *data, size_t size, size_t *got);

/* Takes over the descriptor. */
ByteSpan span_of_descriptor(Unpacking *unpacking, int descriptor, uint64_t size);
/* The same bytes, of which the first `count` are now held in memory. */
ByteSpan span_keeping(Arena *arena, ByteSpan span, size_t count);
/* A part of the span; it has no `bytes` where it does not lie within. */
ByteSpan span_within(ByteSpan span, uint64_t offset, uint64_t size);
int span_read_some(ByteSpan span, uint64_t offset, void *data, size_t size, size_t *got);
bool span_read(ByteSpan span, uint64_t offset, void *data, size_t size);
bool span_has(ByteSpan span, uint64_t offset, const char *magic);

/* What gzip, zstd, xz or bzip2 data holds, with UINT64_MAX for a size; other data as it is. */
ByteSpan span_decompressed(Unpacking *unpacking, ByteSpan span);
/* The same for bare deflate data, whose size is known. */
ByteSpan span_inflated(Unpacking *unpacking, ByteSpan span, uint64_t size);
