/* Images and packages as targets: software that is not installed on the machine. */
#pragma once

#include "collect/collector.h"
#include "collect/image/start.h"
#include "tree/pack.h"

/* Has the shape of PackRequest's `preview`. Start the context with `{arena}`. */
typedef struct {
    Arena *arena;
    uint64_t kept;
} Preview;

size_t preview_file(void *preview, const char *path, File *file);

/* What the image is, and the variables that a container of it starts with. The collector is over
 * its tree; `outside` are the variables of whoever starts it. */
Variables image_describe(Collector *collector, const Pack *pack, const char *path,
                         Variables outside, Image *image);

/* `python` is what the user calls one of its environments, and `started` the interpreter that the
 * image starts; each may be NULL. Returns NULL, or what is wrong with `python`. */
const char *collect_image(Collector *collector, const Image *image, const char *python,
                          const char *started, Facts *facts);
/* A wheel or a conda package. */
void collect_package(Collector *collector, const Pack *pack, const Host *host, Target *target);
