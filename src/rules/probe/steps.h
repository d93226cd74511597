/* The probe's steps and GPUs as its rules read and cite them. */
#pragma once

#include "rules/finding.h"

enum { MEBIBYTE = 1 << 20 };

/* "cuInit"; the step's title where no call was begun. */
const char *probe_step_call(const ProbeStep *step);
/* "cuInit returned 100, CUDA_ERROR_NO_DEVICE". */
const char *probe_step_text(Judge *judge, const ProbeStep *step);
void probe_cite(Judge *judge, Finding *finding, const ProbeStep *step);
/* The row of data/error_codes.tsv for a failed call, or NULL. */
const Row *probe_status_row(Judge *judge, const ProbeStep *step);
/* "GPU 1 (NVIDIA A100)"; the name alone where there is one GPU. */
const char *probe_gpu_title(Judge *judge, int gpu);
bool probed_gpu_is_full(const ProbedGpu *gpu);
