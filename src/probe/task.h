/* Which files one run of the probe program opens: those that the facts say the target loads. */
#pragma once

#include "facts/probe.h"
#include "facts/target.h"
#include "tree/tree.h"

typedef struct {
    const Framework *framework; /* NULL where the target has none */
    const Library *driver;      /* never NULL */
    const Library *runtime, *cublas, *cudnn, *code;
} Errand;

typedef VEC(Errand) Errands;

/* One for each framework that would load a libcuda; empty where none would. */
Errands errands_of(Arena *arena, const Target *target);
/* The file that a step calls; NULL for NVML, which the facts do not follow. */
const Library *errand_library(const Errand *errand, StepKind kind);
/* The probe program's command line. Without `whole`, it ends after the kernel. */
StrList errand_words(Arena *arena, Tree *tree, const Errand *errand, bool whole);
