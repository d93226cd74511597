/* Tasks for conda, mamba and micromamba. Each function returns NULL, or what went wrong. */
#pragma once

#include "repair/job.h"

/* Asks the solver, and notes what the task changes. */
const char *conda_rehearse(Job *job, const Task *task);
const char *conda_download(const Job *job, const Task *task);
const char *conda_carry_out(const Job *job, const Task *task);
