#pragma once

#include "facts/fact.h"

#include <jansson.h>

/* A JSON string for any bytes: those that are not UTF-8 become U+FFFD, and secrets are taken out.
 * NULL becomes null. */
json_t *json_text(const char *text);

void json_set_text(json_t *object, const char *key, const char *text);
/* null where it is unknown. */
json_t *json_flag(Flag flag);
