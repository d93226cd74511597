/* What rules_weigh_symptoms() has made of a finding. */
#pragma once

#include "rules/finding.h"

/* False for an error that stands although no symptom points to it, and for one never weighed. */
bool finding_explains_symptom(const Finding *finding);
