/* Passwords, tokens and keys in other people's text. Every format and every error message passes
 * through here: text by way of printable(), and JSON by way of json_text().
 *
 * A secret is known by its place (in a URL, after a name such as HF_TOKEN or --password) or by the
 * prefix that its issuer gives it. docs/commands.md lists the forms. */
#pragma once

#include "base/str.h"

/* It needs no quoting in a shell, a URL or Markdown. */
#define SECRET_MASK "REDACTED"

/* With each secret replaced by the mask. Gives `text` itself where it holds none. */
const char *without_secrets(Arena *arena, const char *text);
/* The same for the bytes from `start` to `end`. Text must be cut this way, because a cut can part a
 * secret from the name that gives it away. */
const char *excerpt_without_secrets(Arena *arena, const char *text, size_t start, size_t end);
/* For a script that is yet to be taken apart into words. A mask ends where a shell would see
 * syntax, so that the script keeps all its commands. */
const char *script_without_secrets(Arena *arena, const char *text);
/* Whether a variable, a key or a header of this name holds a secret. */
bool is_secret_name(const char *name);
