/* The facts by which a fix is written for a project's file. */
#pragma once

#include "project/selection.h"

/* Of a project that need not be installed. */
Python python_of_selection(const Selection *selection);
/* What a file to be edited declares, with the declarations in force under `choice` first. False
 * where it cannot be read. */
bool project_of_file(const ProjectFile *file, Manager manager, ListingChoice choice,
                     Project *project);
