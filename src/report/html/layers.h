/* The stack as five layers: what is known of each, and where each cause breaks it. */
#pragma once

#include "engine/engine.h"

typedef enum {
    LAYER_GPU,
    LAYER_DRIVER,
    LAYER_RUNTIME, /* with the toolkit */
    LAYER_LIBRARIES,
    LAYER_COMPONENT, /* with the program and the other packages */
    LAYER_COUNT,
} Layer;

/* Two layers that do not work together; or one, twice, that is at fault by itself. */
typedef struct {
    Layer lower, upper;
} Link;

Link link_of(const Facts *facts, const Finding *finding);
/* "GPU", "driver". */
const char *layer_name(Layer layer);
/* A few words for each thing that is known to be in the layer. */
StrList layer_contents(Arena *arena, const Diagnosis *diagnosis, Layer layer);
