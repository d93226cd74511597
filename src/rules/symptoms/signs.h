/* The vocabulary of the `when` columns in data/: the ids of symptoms, `found:CAUSE` for what the
 * facts show, and words for the facts themselves, which signs.c lists. */
#pragma once

#include "rules/finding.h"

StrList signs_gather(const Judge *judge);
/* `condition` holds signs that must all be there. `!sign` must be absent, and `a|b` needs one of
 * them. NULL always holds. */
bool signs_hold(Arena *arena, StrList signs, const char *condition);
