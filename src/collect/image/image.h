/* Images and packages as targets: software that is not installed on the machine. */
#pragma once

#include "collect/collector.h"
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
/* Applies the scripts of /.singularity.d/env, as far as their text alone tells. */
Variables image_read_scripts(Collector *collector, Variables variables);

/* How the job of a container starts. */
typedef struct {
    Variables variables;
    const char *interpreter; /* NULL where no Python is started */
    const char *script;      /* that starts it; NULL where nothing was seen to */
} Launch;

/* Follows the entry point and the command of an OCI image, as far as their text alone tells. */
Launch image_follow_command(Collector *collector, const Pack *pack, Variables variables);

/* `python` is what the user calls one of its environments, and `started` the interpreter that the
 * image starts; each may be NULL. Returns NULL, or what is wrong with `python`. */
const char *collect_image(Collector *collector, const Image *image, const char *python,
                          const char *started, Facts *facts);
/* A wheel or a conda package. */
void collect_package(Collector *collector, const Pack *pack, const Host *host, Target *target);
