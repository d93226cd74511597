/* What a wheel's file name says (PEP 427 and 425): torch-2.1.0+cu118-cp311-cp311-linux_x86_64.whl.
 */
#pragma once

#include "base/truth.h"
#include "packaging/pep440.h"

typedef struct {
    const char *name; /* normalised */
    PackageVersion version;
    StrList pythons, abis, platforms; /* tags, in lower case */
} Wheel;

/* Returns NULL, or what is wrong. */
const char *wheel_parse(Arena *arena, const char *file_name, Wheel *wheel);
/* Whether this CPython can install it. UNKNOWN where `python` has no minor number. */
Truth wheel_fits_python(const Wheel *wheel, Version python);
/* The one CPython that it is built for; unknown where it serves several. */
Version wheel_python(const Wheel *wheel);
/* For 64-bit Linux with glibc, or Windows. The age of glibc is not weighed. */
bool wheel_fits_platform(const Wheel *wheel, bool windows, bool arm);
