/* Names and paths come from other people's files, and a terminal obeys what it is sent. Here
 * control characters, marks that reorder text, and bytes that are not UTF-8 become visible, and
 * secrets are taken out. */
#pragma once

#include "base/str.h"

/* Each such byte is written as \xNN. */
const char *printable(Arena *arena, const char *text);
/* The same for a shell command. Between single quotes, where str_shell_quote() puts such bytes,
 * they are written as $'\xNN', so that the command still names the same file. */
const char *printable_command(Arena *arena, const char *command);
/* The columns that the first `length` bytes of printable text take. */
size_t printable_width(const char *text, size_t length);
/* The bytes of the next word and the spaces before it. What stands between backticks is one word.
 */
size_t printable_word_length(const char *text);
