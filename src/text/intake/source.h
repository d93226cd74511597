/* A log or a snapshot as a stream of text, however it was compressed and encoded. */
#pragma once

#include "text/intake/stream.h"

#define NOT_TEXT "is binary data, not text"

enum { MOST_COMPRESSIONS = 2 }; /* a compressed log is often compressed again on its way */

typedef struct {
    /* Has no zeros. UTF-8 is passed on unchecked, since little of a long log is kept, so what is
     * taken from it goes through base/decode.h. */
    ByteStream *text;
    ByteStream *bytes;
    const char *binary; /* why it is no text, or NULL */
    Unpacking layers[MOST_COMPRESSIONS];
} TextSource;

TextSource *source_open(Arena *arena, ReadBytes read, void *from);
/* NULL, or why the text is of no use, in words that continue its name. Reading on may find one. */
const char *source_problem(const TextSource *source);
/* NULL, or in such words that its compressed data has broken off, and the text's end is missing. */
const char *source_damage(const TextSource *source);
