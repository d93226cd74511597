/* From what the rules ask for to fixes that a person can paste. */
#pragma once

#include "plan/planner.h"

/* Fills in the finding's fixes. A remedy that can be applied to the facts is offered only if the
 * rules then find neither its cause nor a new error. */
void plan_fixes(const Planner *planner, Finding *finding);
