/* The GPU packages of an environment. A framework has a reader, which gets a started stack whose
 * component has its name, folder and package; it reads the build's own files and replays how the
 * framework loads its libraries. Every other package is left to discovered.h. */
#pragma once

#include "collect/packages/reader.h"

/* Adds the environment's distributions to the target, and as components its GPU packages. */
void collect_components(Collector *collector, const Host *host, Target *target);

void collect_torch(Stack *stack);
void collect_tensorflow(Stack *stack);
void collect_jax(Stack *stack);
void collect_cupy(Stack *stack);
void collect_onnxruntime(Stack *stack);
