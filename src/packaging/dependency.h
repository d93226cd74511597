/* One requirement: torch[opt]>=2.1; python_version < "3.13", or torch @ https://... */
#pragma once

#include "packaging/marker.h"
#include "packaging/specifier.h"
#include "packaging/wheel.h"

typedef struct {
    const char *name; /* normalised; NULL for a URL or path that does not tell it */
    StrList extras;   /* normalised */
    Specifier specifier;
    const char *url;      /* or a path, as written; NULL where an index is to supply it */
    const Wheel *wheel;   /* where `url` is a wheel's */
    const Marker *marker; /* or NULL */
} Dependency;

/* As PEP 508 has it, and so as Requires-Dist does. Returns NULL, or what is wrong; the name is then
 * still set if the text starts with one. */
const char *dependency_parse(Arena *arena, const char *text, Dependency *dependency);
/* As `pip install` and a requirements file have it, where a URL or a path may also stand alone. Its
 * name is then the wheel's, that of #egg=, or that of an archive called NAME-VERSION.tar.gz. */
const char *dependency_parse_pip(Arena *arena, const char *text, Dependency *dependency);
