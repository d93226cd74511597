#include "text/intake/source.h"

#include "base/decode.h"

#include <errno.h>
#include <string.h>

/* Compressed data as the decoder asks for it: by offset, forwards but for short steps back. */
typedef struct {
    Bytes bytes;
    ByteStream *packed;
    const ByteStream *outermost;
    Unpacking *unpacking;
    ByteSpan plain;
    uint64_t offset; /* in `plain` */
} Layer;

static int read_packed(Bytes *self, uint64_t offset, void *data, size_t size, size_t *got) {
    ByteStream *packed = ((Layer *)self)->packed;
    uint64_t first = packed->count - packed->end;
    *got = 0;
    if (offset < first || offset > packed->count)
        return ESPIPE;
    if (offset + size > packed->count) {
        packed->start = (size_t)(offset - first);
        first = offset;
        stream_look(packed);
    }
    *got = packed->count - offset < size ? (size_t)(packed->count - offset) : size;
    memcpy(data, packed->data + (offset - first), *got);
    return 0;
}

static int read_unpacked(void *source, void *data, size_t size, size_t *got) {
    Layer *layer = source;
    layer->unpacking->size = layer->outermost->count;
    errno = 0; /* see unpacking_fail() */
    span_read_some(layer->plain, layer->offset, data, size, got);
    layer->offset += *got;
    return 0;
}

static ByteStream *unwrap_compression(TextSource *source, ByteStream *stream,
                                      Unpacking *unpacking) {
    Layer *layer = ARENA_NEW(stream->arena, Layer);
    *unpacking = (Unpacking){stream->arena, .streamed = true};
    *layer = (Layer){{read_packed, true}, stream, source->bytes, unpacking};
    layer->plain = span_decompressed(unpacking, (ByteSpan){&layer->bytes, 0, UINT64_MAX});
    return layer->plain.bytes == &layer->bytes ? stream
                                               : stream_create(stream->arena, read_unpacked, layer);
}

typedef struct {
    ByteStream *bytes;
    Decoder decoder;
    Buffer decoded;
    size_t given; /* of `decoded` */
    size_t zeros; /* that were last read, in a row */
} Decoding;

/* This many zeros are no part of a character. They are the hole that a crash leaves in a file, and
 * become form feeds: so its two sides are not read as one, and it counts towards limits on size. */
enum { HOLE = 4 };

static const char hole[HOLE];

static void fill_wide_holes(const Decoder *decoder, char *bytes, size_t length) {
    size_t unit = decoder->unit_size;
    if (!memmem(bytes, length, hole, HOLE))
        return;
    for (size_t at = 0; at + unit <= length; at += unit)
        if (memcmp(bytes + at, hole, unit) == 0)
            bytes[at + (decoder->big_endian ? unit - 1 : 0)] = '\f';
}

static int read_wide(void *source, void *data, size_t size, size_t *got) {
    Decoding *decoding = source;
    ByteStream *bytes = decoding->bytes;
    Buffer *decoded = &decoding->decoded;
    while (decoding->given == decoded->length && stream_look(bytes)) {
        decoding->given = decoded->length = 0;
        fill_wide_holes(&decoding->decoder, bytes->data, bytes->end);
        bytes->start =
            decode_piece(&decoding->decoder, bytes->data, bytes->end, bytes->ended, decoded);
    }
    *got = decoded->length - decoding->given < size ? decoded->length - decoding->given : size;
    memcpy(data, buffer_text(decoded) + decoding->given, *got);
    decoding->given += *got;
    return 0;
}

static int read_narrow(void *source, void *data, size_t size, size_t *got) {
    Decoding *decoding = source;
    char *text = data;
    size_t length = 0;
    for (*got = 0; !*got && (length = stream_take(decoding->bytes, text, size));) {
        const char *zero = memchr(text, '\0', length);
        size_t kept = zero ? (size_t)(zero - text) : length, zeros = kept ? 0 : decoding->zeros;
        if (zeros >= HOLE && !*text && memcmp(text, text + 1, length - 1) == 0) {
            memset(text, '\f', length);
            kept = length;
        }
        for (size_t i = kept; i < length; i++) {
            zeros = text[i] ? 0 : zeros + 1;
            if (text[i] || zeros >= HOLE)
                text[kept++] = (char)(text[i] ? text[i] : '\f');
        }
        decoding->zeros = zeros;
        *got = kept;
    }
    return 0;
}

#define PICTURE "is a picture, not text; paste the words that it shows"
#define ARCHIVE(kind) "is " kind ", not text; unpack it first"

/* Files that people hand over in place of the text. */
static const char *known_binary(const char *bytes, size_t length) {
    static const struct {
        size_t offset;
        const char *magic;
        const char *problem;
    } kinds[] = {
        {0, "\x89PNG", PICTURE},
        {0, "\xff\xd8\xff", PICTURE},
        {0, "GIF89a", PICTURE},
        {8, "WEBPVP8", PICTURE},
        {0, "%PDF-", "is a PDF file, not text; paste the words that it shows"},
        {0, "\177ELF", "is a binary, not text; 'whycuda inspect' reads those"},
        {0, "PK\3\4", ARCHIVE("a zip archive")},
        {0, "7z\xbc\xaf", ARCHIVE("a 7z archive")},
        {257, "ustar", ARCHIVE("a tar archive")},
    };
    for (size_t i = 0; i < ARRAY_COUNT(kinds); i++) {
        size_t size = strlen(kinds[i].magic), offset = kinds[i].offset;
        /* A tar archive's first member has a name, which is padded with zeros. */
        if (length >= offset + size && memcmp(bytes + offset, kinds[i].magic, size) == 0 &&
            (!offset || memchr(bytes, '\0', length)))
            return kinds[i].problem;
    }
    return NULL;
}

/* Zeros alone prove nothing, since a crash leaves holes in a log. Nor do control characters, which
 * UTF-16 without a mark is full of. A file with many is text only if it has words and no hole. */
static bool looks_binary(const char *bytes, size_t length) {
    enum { PHRASE = 20, PHRASE_SPACES = 2 };
    size_t foreign = 0, counted = 0, run = 0, spaces = 0;
    bool has_words = false;
    for (size_t i = 0; i < length; i++) {
        unsigned char byte = (unsigned char)bytes[i];
        if (!byte)
            continue;
        counted++;
        foreign += byte < ' ' && (byte < '\a' || byte > '\r') && byte != '\033';
        run = byte >= ' ' && byte <= '~' ? run + 1 : 0;
        spaces = run ? spaces + (byte == ' ') : 0;
        has_words |= run >= PHRASE && spaces >= PHRASE_SPACES;
    }
    if (foreign <= 2 || foreign <= counted / 25)
        return false;
    return !has_words || memmem(bytes, length, hole, HOLE);
}

static const char *why_not_text(ByteStream *stream) {
    size_t length = stream_look(stream);
    const char *problem = known_binary(stream_ahead(stream), length);
    if (!problem && looks_binary(stream_ahead(stream), length))
        return NOT_TEXT;
    return problem;
}

TextSource *source_open(Arena *arena, ReadBytes read, void *from) {
    TextSource *source = ARENA_NEW(arena, TextSource);
    ByteStream *stream = source->bytes = stream_create(arena, read, from);
    for (size_t i = 0; i < MOST_COMPRESSIONS; i++)
        stream = unwrap_compression(source, stream, &source->layers[i]);
    Decoding *decoding = ARENA_NEW(arena, Decoding);
    *decoding = (Decoding){stream, .decoded = {arena}};
    size_t length = stream_look(stream);
    stream->start = decode_mark(&decoding->decoder, stream->data, length);
    bool wide = decoding->decoder.unit_size > 1;
    source->text = stream_create(arena, wide ? read_wide : read_narrow, decoding);
    source->binary = why_not_text(wide ? source->text : stream);
    return source;
}

const char *source_problem(const TextSource *source) {
    if (source->bytes->error)
        return str_format(source->bytes->arena, "cannot be read: %s",
                          strerror(source->bytes->error));
    for (size_t i = 0; i < MOST_COMPRESSIONS; i++)
        if (source->layers[i].problem && !source->layers[i].damaged)
            return source->layers[i].problem;
    return source->binary;
}

const char *source_damage(const TextSource *source) {
    for (size_t i = 0; i < MOST_COMPRESSIONS; i++)
        if (source->layers[i].damaged)
            return str_format(source->bytes->arena, "is a damaged %s file",
                              source->layers[i].damaged);
    return NULL;
}
