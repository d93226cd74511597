/* The condition after a requirement's semicolon (PEP 508): sys_platform == "linux". */
#pragma once

#include "base/str.h"
#include "base/truth.h"
#include "base/version.h"

typedef struct Marker Marker;

/* Where a package would be installed. What is left zero is unknown, except the lists. */
typedef struct {
    const char *os_name, *sys_platform, *platform_system, *platform_machine;
    const char *platform_release, *platform_version;
    const char *implementation_name, *platform_python_implementation;
    Version python; /* 3.11 stands for any 3.11.x */
    StrList extras; /* that were asked for, normalised */
    StrList groups; /* the same for dependency groups */
} MarkerEnvironment;

/* CPython on Linux or Windows. */
MarkerEnvironment marker_environment(bool windows, Truth arm, Version python);

/* Returns NULL, or what is wrong. */
const char *marker_parse(Arena *arena, const char *text, const Marker **marker);
/* As a pylock.toml has it (PEP 751), where it may also ask: "gpu" in extras. */
const char *marker_parse_of_lock(Arena *arena, const char *text, const Marker **marker);
/* UNKNOWN only where what is unknown decides. NULL, for no marker, holds. */
Truth marker_evaluate(Arena *arena, const Marker *marker, const MarkerEnvironment *environment);
