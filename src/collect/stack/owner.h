#pragma once

#include "collect/collector.h"

/* Names the installed package that lists a library, for one that is missing or corrupt. */
void library_find_owner(Collector *collector, const Target *target, Library *library);
