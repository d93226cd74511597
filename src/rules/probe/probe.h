/* What the rules about the probe share. */
#pragma once

#include "rules/rules.h"

/* Whether what the probe saw working rules out a cause that symptoms point to. */
bool probe_refutes(const Facts *facts, Cause cause);
/* Takes from the findings of files and tables those that a step has disproved. */
void probe_overrule(Judge *judge);

/* "cuInit returned 100, CUDA_ERROR_NO_DEVICE". */
const char *probe_step_text(Judge *judge, const ProbeStep *step);
void probe_cite(Judge *judge, Finding *finding, const ProbeStep *step);
/* The row of data/error_codes.tsv for a failed call, or NULL. */
const Row *probe_status_row(Judge *judge, const ProbeStep *step);
/* "GPU 1 (NVIDIA A100)"; the name alone where there is one GPU. */
const char *probe_gpu_title(Judge *judge, int gpu);

/* Each returns the finding that accounts for the step, or NULL where it is not its kind of fault.
 */
Finding *judge_probed_gpu_fault(Judge *judge, const ProbeStep *step);
Finding *judge_probed_symptom(Judge *judge, const ProbeStep *step, Severity severity);
/* What NVML shows although no step failed. */
void judge_probed_gpus(Judge *judge);
bool probed_gpu_is_full(const ProbedGpu *gpu);
