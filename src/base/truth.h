/* An answer that may not be known. */
#pragma once

typedef enum { UNKNOWN, NO, YES } Truth;
