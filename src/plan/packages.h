/* The fixes that install, reinstall or rebuild packages beside a component. */
#pragma once

#include "plan/planner.h"

/* Writes the commands and, where the facts can express the result, tries it on them. False where
 * the rules then still find the cause, or a new error. */
bool plan_packages(const Planner *planner, const Finding *finding, const Remedy *remedy, Fix *fix);
