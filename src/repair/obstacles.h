/* Why a fix is printed and not carried out. Each function gives a clause, or NULL where nothing is
 * in the way. */
#pragma once

#include "repair/job.h"
#include "rules/finding.h"

bool fix_only_sets_variables(const Fix *fix);
/* From its steps, before any installer has been asked. */
const char *obstacle_to_fix(const Environment *environment, const Finding *finding, const Fix *fix);
/* From what the installer would remove or replace. */
const char *obstacle_to_changes(const Job *job);
