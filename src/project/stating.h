/* Turning a selection into facts. Each package is understood, or known to be harmless, or ends in a
 * gap. */
#pragma once

#include "project/selection.h"

typedef struct {
    Arena *arena;
    Knowledge *knowledge;
    Gaps *gaps;
    Selection selection;
    bool locked;
    Version python; /* that the wheels must be for; may be unknown */
    Version glibc;  /* likewise */
    Target *target;
    StrList understood; /* the names of the packages that have been dealt with */
} Stating;

static inline const char *listed_source(const Listed *listed) {
    return project_file_line(listed->file, listed->line);
}

/* The reason is worded to follow the package's line. */
#define stating_doubt(stating, listed, what, ...)                                                  \
    gaps_add((stating)->arena, (stating)->gaps, what,                                              \
             str_format((stating)->arena, "%s %s", listed_source(listed),                          \
                        str_format((stating)->arena, __VA_ARGS__)))

/* harmless.c */
/* Whether it has no GPU code of its own, and asks for no particular framework. */
bool is_harmless(const Stating *stating, const Listed *listed);
/* Whether a table says that it brings the primary framework. */
bool needs_primary(const Stating *stating, const Listed *listed);

/* frameworks.c */
void state_frameworks(Stating *stating);
/* The tables have the wheels that are on PyPI, and no builds from elsewhere. */
bool is_from_pypi(const Stating *stating, const Listed *listed);
/* One package of a lock that requires it, or NULL. */
const char *requirer_of(const Stating *stating, const char *name);
/* Whether a lock has a wheel that can be installed. If not, that is stated. */
bool confirm_wheel(Stating *stating, const Listed *listed);

/* extensions.c, once the frameworks are stated. */
void state_extensions(Stating *stating);

/* libraries.c: where a framework's CUDA libraries and its numpy come from. */
void state_libraries(Stating *stating, const Listed *listed, const Build *build,
                     Component *component);
