#include "text/intake/stream.h"

#include <string.h>

enum { LOOK_AHEAD = 64 * 1024 };

ByteStream *stream_create(Arena *arena, ReadBytes read, void *source) {
    ByteStream *stream = ARENA_NEW(arena, ByteStream);
    *stream =
        (ByteStream){arena, read, source, arena_alloc(arena, LOOK_AHEAD + 1), .room = LOOK_AHEAD};
    return stream;
}

static size_t read_source(ByteStream *stream, char *data, size_t size) {
    size_t length = 0;
    while (!stream->ended && size - length >= STREAM_LEAST_ROOM) {
        size_t got = 0;
        stream->error = stream->read(stream->source, data + length, size - length, &got);
        stream->ended = stream->error || !got;
        stream->count += got;
        length += got;
    }
    return length;
}

size_t stream_look(ByteStream *stream) {
    size_t waiting = stream->end - stream->start;
    memmove(stream->data, stream_ahead(stream), waiting);
    stream->start = 0;
    stream->end = waiting + read_source(stream, stream->data + waiting, stream->room - waiting);
    stream->data[stream->end] = '\0';
    return stream->end;
}

size_t stream_look_beyond(ByteStream *stream, size_t least) {
    while (stream_look(stream) <= least && !stream->ended) {
        stream->room = stream->room * 4 < least ? stream->room * 4 : least + LOOK_AHEAD;
        stream->data =
            memcpy(arena_alloc(stream->arena, stream->room + 1), stream->data, stream->end);
    }
    return stream->end;
}

size_t stream_take(ByteStream *stream, char *data, size_t size) {
    size_t waiting = stream->end - stream->start, length = waiting < size ? waiting : size;
    memcpy(data, stream_ahead(stream), length);
    stream->start += length;
    return length + read_source(stream, data + length, size - length);
}
