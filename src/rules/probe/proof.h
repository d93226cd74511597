/* A step that passed outranks what files, tables and symptoms implied. */
#pragma once

#include "rules/finding.h"

/* Whether what the probe saw working rules out a cause that symptoms point to. */
bool probe_refutes(const Facts *facts, Cause cause);
/* Takes from the findings of files and tables those that a step has disproved. */
void probe_overrule(Judge *judge);
