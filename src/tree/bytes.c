#include "tree/bytes.h"

#include <errno.h>
#include <string.h>

enum { MOST_ENTRIES = 2000000 };

int unpacking_fail(Unpacking *unpacking, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    if (!unpacking->problem && errno == ENOMEM)
        unpacking->problem = "cannot be read: out of memory";
    if (!unpacking->problem)
        unpacking->problem = str_vformat(unpacking->arena, format, arguments);
    va_end(arguments);
    return EIO;
}

bool unpacking_count_entries(Unpacking *unpacking, uint64_t count) {
    if (count > MOST_ENTRIES || (unpacking->entries += count) > MOST_ENTRIES)
        unpacking_fail(unpacking, "has more entries than the limit of %d", MOST_ENTRIES);
    return !unpacking->problem;
}

bool unpacking_count_expansion(Unpacking *unpacking, uint64_t size) {
    /* A log that repeats itself comes close to gzip's best, which is 1032 to 1. */
    int megabytes = unpacking->streamed ? 1024 : 512, times = unpacking->streamed ? 1100 : 100;
    uint64_t limit = ((uint64_t)megabytes << 20) + (uint64_t)times * unpacking->size;
    if (size > limit || (unpacking->expanded += size) > limit)
        unpacking_fail(unpacking, "expands beyond the limit of %d MB plus %d times its size",
                       megabytes, times);
    return !unpacking->problem;
}

typedef struct {
    Bytes bytes;
    Unpacking *unpacking;
    int descriptor;
} Plain;

static int read_plain(Bytes *self, uint64_t offset, void *data, size_t size, size_t *got) {
    Plain *plain = (Plain *)self;
    Unpacking *unpacking = plain->unpacking;
    int error = os_read_at(plain->descriptor, offset, data, size, got);
    if (error)
        return unpacking_fail(unpacking, "cannot be read: %s", strerror(error));
    unpacking->done += *got;
    if (unpacking->progress.report && unpacking->done < unpacking->size)
        unpacking->progress.report(unpacking->progress.context, unpacking->done, unpacking->size);
    return 0;
}

static void close_plain(void *plain) {
    os_close(((Plain *)plain)->descriptor);
}

ByteSpan span_of_descriptor(Unpacking *unpacking, int descriptor, uint64_t size) {
    Plain *plain = ARENA_NEW(unpacking->arena, Plain);
    *plain = (Plain){{read_plain}, unpacking, descriptor};
    arena_adopt(unpacking->arena, close_plain, plain);
    unpacking->size += size;
    return (ByteSpan){&plain->bytes, 0, size};
}

typedef struct {
    Bytes bytes;
    ByteSpan whole;
    size_t count;
    char data[];
} Kept;

static int read_kept(Bytes *self, uint64_t offset, void *data, size_t size, size_t *got) {
    Kept *kept = (Kept *)self;
    if (offset > kept->count || size > kept->count - offset)
        return span_read_some(kept->whole, offset, data, size, got);
    memcpy(data, kept->data + offset, size);
    *got = size;
    return 0;
}

ByteSpan span_keeping(Arena *arena, ByteSpan span, size_t count) {
    count = count < span.size ? count : (size_t)span.size;
    Kept *kept = arena_alloc(arena, sizeof *kept + count);
    kept->bytes = (Bytes){read_kept, count < span.size && span.bytes->sequential};
    kept->whole = span;
    kept->count = count;
    return span_read(span, 0, kept->data, count) ? (ByteSpan){&kept->bytes, 0, span.size} : span;
}

ByteSpan span_within(ByteSpan span, uint64_t offset, uint64_t size) {
    bool inside = offset <= span.size && size <= span.size - offset;
    return inside ? (ByteSpan){span.bytes, span.start + offset, size} : (ByteSpan){0};
}

int span_read_some(ByteSpan span, uint64_t offset, void *data, size_t size, size_t *got) {
    *got = 0;
    if (offset >= span.size || !size)
        return 0;
    size = size < span.size - offset ? size : (size_t)(span.size - offset);
    return span.bytes->read(span.bytes, span.start + offset, data, size, got);
}

bool span_read(ByteSpan span, uint64_t offset, void *data, size_t size) {
    size_t got = 0;
    return span_read_some(span, offset, data, size, &got) == 0 && got == size;
}

bool span_has(ByteSpan span, uint64_t offset, const char *magic) {
    char found[32];
    size_t length = strlen(magic);
    return length <= sizeof found && span_read(span, offset, found, length) &&
           memcmp(found, magic, length) == 0;
}
