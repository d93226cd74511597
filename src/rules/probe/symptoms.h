/* A status that a step returned is a symptom like one in a report, and is weighed in the same way.
 * The findings of the files keep their severity: they only gain the evidence. */
#pragma once

#include "rules/finding.h"

/* The finding that accounts for the step, or NULL where its status points to nothing. */
Finding *judge_probed_symptom(Judge *judge, const ProbeStep *step, Severity severity);
