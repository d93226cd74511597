/* Tasks for pip and uv. Functions that return text give NULL, or what went wrong. */
#pragma once

#include "repair/job.h"

/* Carries out all the job's tasks for wheels in a stand-in, and notes what they change. `after` is
 * what would then be installed; its metadata lasts as long as the job's folder. */
const char *wheels_rehearse(Job *job, Inventory *after);
/* Frees the room that the rehearsal's files took, and leaves what it downloaded. */
void wheels_clear_rehearsal(const Job *job);
const char *wheels_carry_out(const Job *job, const Task *task);
