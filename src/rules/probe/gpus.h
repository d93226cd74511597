/* The state of a GPU as the probe found it: busy, full, faulty, or cut into no MIG instance. */
#pragma once

#include "rules/finding.h"

/* The finding that accounts for the step, or NULL where the GPU's state does not. */
Finding *judge_probed_gpu_fault(Judge *judge, const ProbeStep *step);
/* What NVML shows although no step failed. */
void judge_probed_gpus(Judge *judge);
