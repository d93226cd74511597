/* Bytes on their way in. Each wrapping (compression, wide characters, a notebook) is a stream that
 * reads another. */
#pragma once

#include "tree/bytes.h"

/* A stream's source is never offered less room than this. */
enum { STREAM_LEAST_ROOM = 16 };

typedef struct {
    Arena *arena;
    ReadBytes read;
    void *source;
    char *data;
    size_t start, end, room; /* of what was read ahead */
    uint64_t count;          /* of all that was read */
    bool ended;
    int error; /* the errno that ended it */
} ByteStream;

ByteStream *stream_create(Arena *arena, ReadBytes read, void *source);
/* Reads ahead as far as there is room, and returns how much waits at stream_ahead(), where a NUL
 * follows it. */
size_t stream_look(ByteStream *stream);
/* The same, with room until more than `least` bytes wait or the stream ends. */
size_t stream_look_beyond(ByteStream *stream, size_t least);
/* Reads until `data` is all but full or the stream ends. Returns the count: 0 at the end. */
size_t stream_take(ByteStream *stream, char *data, size_t size);

static inline char *stream_ahead(const ByteStream *stream) {
    return stream->data + stream->start;
}

/* The sources and the text outputs of a Jupyter notebook's cells, or `stream` itself where it is no
 * notebook. The file's own line feeds stay, so that line numbers are the file's; a line break
 * within a cell becomes a form feed. */
ByteStream *unwrap_notebook(Arena *arena, ByteStream *stream);
