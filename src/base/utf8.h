#pragma once

#include "base/str.h"

#include <stdint.h>

enum { UTF8_LONGEST = 4, REPLACEMENT_CHARACTER = 0xfffd };

/* The length of the well-formed character that `text` starts with, or 0 where there is none. */
size_t utf8_decode(const char *text, uint32_t *code_point);
/* Writes up to UTF8_LONGEST bytes and returns their count. What is no character becomes U+FFFD. */
size_t utf8_encode(uint32_t code_point, char *bytes);
void utf8_append(Buffer *buffer, uint32_t code_point);
/* The code point that a UTF-16 unit completes, or 0 while the first half of a pair waits in
 * `*pending`, which starts as 0. */
uint32_t utf16_combine(uint32_t *pending, uint32_t unit);
/* As decode_text(), for a name or a path, in which no byte-order mark counts. */
const char *utf8_repair(Arena *arena, const char *text);
