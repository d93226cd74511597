/* The decompressors that zlib lacks. libarchive.c provides them, and the web page has none. */
#pragma once

#include "tree/bytes.h"

typedef enum { CODEC_DEFLATE, CODEC_GZIP, CODEC_ZSTD, CODEC_XZ, CODEC_BZIP2 } Codec;

/* Hands a span to a decompressor, `block_size` bytes at a time. */
typedef struct {
    ByteSpan span;
    uint64_t position;
    void *block;
    size_t block_size;
} Feed;

struct archive;

/* NULL on failure; unless the data is at fault, the problem is recorded. */
struct archive *filter_open(Unpacking *unpacking, Codec codec, Feed *feed);
/* The count of the bytes that it gave: 0 at the end, and negative on failure. */
int64_t filter_read(Unpacking *unpacking, struct archive *filter, void *data, size_t size);
void filter_close(Unpacking *unpacking, struct archive *filter);
