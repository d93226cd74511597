/* The stack as five layers: what is known of each, and where each cause breaks it. */
#pragma once

#include "engine/engine.h"

Link link_of(const Finding *finding);
/* "GPU", "driver". */
const char *layer_name(Layer layer);
bool layer_is_absent(const Facts *facts, Layer layer);
/* A few words for each thing that is known to be in the layer. */
StrList layer_contents(Arena *arena, const Diagnosis *diagnosis, Layer layer);
