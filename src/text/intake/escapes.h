/* Undoes the ways in which a character is spelt out. Each function takes one line of UTF-8, and
 * returns `text` itself where it finds nothing to undo. */
#pragma once

#include "base/str.h"

/* JSON's and Python's string escapes and syslog's #012, but not the backslashes of a Windows path.
 * The result may hold line breaks. */
const char *unescape_string(Arena *arena, const char *text);
/* &lt; and &#39;, however many times they were escaped. */
const char *unescape_html(Arena *arena, const char *text);
/* CUDA\_HOME. */
const char *unescape_markdown(Arena *arena, const char *text);
