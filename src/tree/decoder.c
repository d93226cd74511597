/* Compressed data as Bytes. Reading forwards decompresses once. Reading backwards starts again:
 * deflate from the nearest checkpoint, the others from the beginning. */
#include "tree/filter.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

enum {
    INPUT = 32 << 10,
    WINDOW = 512 << 10,
    CHECKPOINT_GAP = 64 << 20,
    MOST_RESTARTS = 1000, /* bounds the work on a forged file */
};

typedef struct {
    z_stream stream;
    uint64_t input, output;
} Checkpoint;

typedef struct {
    Feed feed;
    z_stream stream;
    struct archive *archive;
    bool ended;
    uint64_t start; /* of the window */
    size_t filled;
    unsigned char input[INPUT], window[WINDOW];
} State;

typedef struct {
    Bytes bytes;
    Unpacking *unpacking;
    ByteSpan source;
    Codec codec;
    State *state; /* NULL while at rest */
    uint64_t reached;
    unsigned restarts;
    VEC(Checkpoint *) checkpoints;
} Decoder;

static void rest(Bytes *self) {
    Decoder *decoder = (Decoder *)self;
    State *state = decoder->state;
    if (state && state->archive)
        filter_close(decoder->unpacking, state->archive);
    else if (state)
        inflateEnd(&state->stream);
    free(state);
    decoder->state = NULL;
}

static void release(void *resource) {
    Decoder *decoder = resource;
    rest(&decoder->bytes);
    FOR_EACH (checkpoint, decoder->checkpoints)
        inflateEnd(&(*checkpoint)->stream);
}

static void note_damage(Decoder *decoder) {
    static const char *const names[] = {"deflate", "gzip", "zstd", "xz", "bzip2"};
    if (!decoder->unpacking->problem && errno != ENOMEM)
        decoder->unpacking->damaged = names[decoder->codec];
}

static int fail_to_decode(Decoder *decoder) {
    bool at_end = decoder->state->feed.position >= decoder->source.size;
    note_damage(decoder);
    return unpacking_fail(decoder->unpacking, at_end ? "is truncated, or damaged near its end"
                                                     : "has damaged compressed data");
}

static Checkpoint *checkpoint_before(const Decoder *decoder, uint64_t offset) {
    Checkpoint *found = NULL;
    FOR_EACH (checkpoint, decoder->checkpoints)
        found = (*checkpoint)->output <= offset ? *checkpoint : found;
    return found;
}

static int start(Decoder *decoder, Checkpoint *from) {
    enum { BARE = -MAX_WBITS, GZIP = MAX_WBITS + 16 };
    rest(&decoder->bytes);
    if (++decoder->restarts > MOST_RESTARTS)
        return unpacking_fail(decoder->unpacking,
                              "would be decompressed over the limit of %d times", MOST_RESTARTS);
    State *state = decoder->state = calloc(1, sizeof *state);
    if (!state)
        out_of_memory();
    state->feed = (Feed){decoder->source, from ? from->input : 0, state->input, INPUT};
    state->start = from ? from->output : 0;
    if (decoder->codec > CODEC_GZIP) {
        state->archive = filter_open(decoder->unpacking, decoder->codec, &state->feed);
        return state->archive ? 0 : fail_to_decode(decoder);
    }
    if (from ? inflateCopy(&state->stream, &from->stream)
             : inflateInit2(&state->stream, decoder->codec == CODEC_GZIP ? GZIP : BARE))
        out_of_memory();
    state->stream.avail_in = 0;
    return 0;
}

static void leave_checkpoint(Decoder *decoder) {
    State *state = decoder->state;
    uint64_t output = state->start + state->filled;
    if (decoder->unpacking->streamed ||
        output < (decoder->checkpoints.count + 1) * (uint64_t)CHECKPOINT_GAP)
        return;
    Checkpoint *checkpoint = ARENA_NEW(decoder->unpacking->arena, Checkpoint);
    if (inflateCopy(&checkpoint->stream, &state->stream) != Z_OK)
        out_of_memory();
    checkpoint->input = state->feed.position - state->stream.avail_in;
    checkpoint->output = output;
    VEC_PUSH(decoder->unpacking->arena, decoder->checkpoints, checkpoint);
}

static int inflate_more(Decoder *decoder) {
    State *state = decoder->state;
    z_stream *stream = &state->stream;
    leave_checkpoint(decoder);
    if (!stream->avail_in) {
        size_t got = 0;
        if (span_read_some(decoder->source, state->feed.position, state->input, INPUT, &got))
            return fail_to_decode(decoder);
        state->feed.position += got;
        stream->next_in = state->input;
        stream->avail_in = (uInt)got;
    }
    stream->next_out = state->window + state->filled;
    stream->avail_out = (uInt)(WINDOW - state->filled);
    int status = inflate(stream, Z_NO_FLUSH);
    state->filled = WINDOW - stream->avail_out;
    if (status != Z_STREAM_END)
        return status == Z_OK ? 0 : fail_to_decode(decoder);
    /* Parallel and seekable compressors write one gzip member after another. */
    uint64_t next = state->feed.position - stream->avail_in;
    state->ended = decoder->codec != CODEC_GZIP || !span_has(decoder->source, next, "\x1f\x8b");
    /* Zeros after the last one are a tape's or a disk block's padding. */
    char following = 0;
    if (state->ended && span_read(decoder->source, next, &following, 1) && following)
        note_damage(decoder);
    inflateReset(stream);
    return 0;
}

static int decode_more(Decoder *decoder) {
    State *state = decoder->state;
    if (state->filled == WINDOW) {
        memmove(state->window, state->window + WINDOW - BYTES_HISTORY, BYTES_HISTORY);
        state->start += WINDOW - BYTES_HISTORY;
        state->filled = BYTES_HISTORY;
    }
    if (!state->archive)
        return inflate_more(decoder);
    int64_t got = filter_read(decoder->unpacking, state->archive, state->window + state->filled,
                              WINDOW - state->filled);
    if (got < 0)
        return fail_to_decode(decoder);
    state->filled += (size_t)got;
    state->ended = !got;
    return 0;
}

static int read_decoded(Bytes *self, uint64_t offset, void *data, size_t size, size_t *got) {
    Decoder *decoder = (Decoder *)self;
    State *state = decoder->state;
    Checkpoint *nearest = checkpoint_before(decoder, offset);
    *got = 0;
    if (!decoder->unpacking->problem &&
        (!state || offset < state->start || (nearest && nearest->output > state->start + WINDOW)))
        start(decoder, nearest);
    /* What precedes the damage in a log is still of use. */
    for (state = decoder->state; state && offset + *got >= state->start &&
                                 (!decoder->unpacking->problem || decoder->unpacking->streamed);) {
        uint64_t at = offset + *got, end = state->start + state->filled;
        if (end > decoder->reached) {
            unpacking_count_expansion(decoder->unpacking, end - decoder->reached);
            decoder->reached = end;
        }
        if (at < end) {
            size_t count = end - at < size - *got ? (size_t)(end - at) : size - *got;
            memcpy((char *)data + *got, state->window + (at - state->start), count);
            *got += count;
        }
        if (*got == size || state->ended)
            return 0;
        if (decoder->unpacking->problem)
            break;
        decode_more(decoder);
    }
    return unpacking_fail(decoder->unpacking, "cannot be decompressed");
}

static ByteSpan decoded(Unpacking *unpacking, ByteSpan source, Codec codec, uint64_t size) {
    Decoder *decoder = ARENA_NEW(unpacking->arena, Decoder);
    *decoder = (Decoder){{read_decoded, true, rest}, unpacking, source, codec};
    arena_adopt(unpacking->arena, release, decoder);
    return (ByteSpan){&decoder->bytes, 0, size};
}

ByteSpan span_decompressed(Unpacking *unpacking, ByteSpan span) {
    static const char *const magics[] = {[CODEC_GZIP] = "\x1f\x8b\x08",
                                         [CODEC_ZSTD] = "\x28\xb5\x2f\xfd",
                                         [CODEC_XZ] = "\3757zXZ",
                                         [CODEC_BZIP2] = "BZh"};
    for (Codec codec = CODEC_GZIP; codec <= CODEC_BZIP2; codec++)
        if (span_has(span, 0, magics[codec]))
            return decoded(unpacking, span, codec, UINT64_MAX);
    /* pzstd starts with a skippable frame. */
    return span_has(span, 0, "P*M\x18") ? decoded(unpacking, span, CODEC_ZSTD, UINT64_MAX) : span;
}

ByteSpan span_inflated(Unpacking *unpacking, ByteSpan span, uint64_t size) {
    return decoded(unpacking, span, CODEC_DEFLATE, size);
}
