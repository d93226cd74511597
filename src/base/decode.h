/* Bytes to text, for every input. The bytes are UTF-8, or the UTF-16 or UTF-32 that a byte-order
 * mark names; nothing is guessed. The text is well-formed UTF-8 without the mark, with U+FFFD for
 * each byte or unit that is not valid. Zeros are no text and are left out, so the ASCII of any code
 * page, and of UTF-16 without a mark, comes through. */
#pragma once

#include "base/str.h"

char *decode_text(Arena *arena, const void *bytes, size_t length);
/* The same with LF for each CRLF and CR, for a file that is read by line. */
char *decode_lines(Arena *arena, const void *bytes, size_t length);

/* Where a stream stands. Start with `{0}`. */
typedef struct {
    size_t unit_size; /* 0 until the start has been seen */
    bool big_endian;
} Decoder;

/* Takes the encoding from the start of a stream, and returns the length of its mark. */
size_t decode_mark(Decoder *decoder, const void *bytes, size_t length);
/* Adds the text of a stream's next bytes to `text`, and returns how many it used. Unless they are
 * the `last`, it may leave up to three, which are to be offered again with what follows. */
size_t decode_piece(Decoder *decoder, const void *bytes, size_t length, bool last, Buffer *text);
