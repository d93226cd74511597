/* One fix on its way: its steps, and what the installer has said that they will change. */
#pragma once

#include "repair/inventory.h"
#include "repair/kept.h"
#include "rules/steps.h"

typedef struct {
    FixStep step;        /* it installs or removes */
    Variables variables; /* of the installer */
} Task;

typedef struct {
    const Environment *environment;
    Arena *arena;
    VEC(Task) tasks;
    const char *work; /* a folder that lasts as long as the job */
    Inventory before;
    Inventory leaving; /* those of them that will be removed or replaced */
    Changes changes;
    Reach reach;
} Job;

/* The variables once a step has set, unset or added to one. */
Variables variables_after(const Environment *environment, Variables variables, const FixStep *step);
bool step_changes_packages(const FixStep *step);
/* Of one of the step's requirements, as an Installed would have it. */
const char *step_package_name(Arena *arena, const FixStep *step, const char *requirement);

/* The steps must be those of a fix that has no obstacle. */
Job job_of(const Environment *environment, FixSteps steps);
const char *job_path(const Job *job, const char *name);
/* Whether a step names it. */
bool job_names(const Job *job, const char *package);
/* Notes that a package goes, or comes in that release. What does both is replaced. */
void job_expect_removal(Job *job, const Installed *package);
void job_expect_install(Job *job, const char *name, const char *release, bool conda);
/* Shows the command and runs it; `output` is as for os_subprocess_run(). Returns NULL, or how it
 * failed. */
const char *job_run(const Job *job, StrList words, Variables variables, const char *output);
void words_extend(Arena *arena, StrList *words, StrList more);
