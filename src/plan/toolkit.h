/* The steps that compile a package: its toolkit and compiler, its GPUs, and how many jobs. */
#pragma once

#include "plan/installer.h"

typedef struct {
    const char *package;
    const char *requirement; /* what the installer is given */
    Version cuda;
    ArchList possible;        /* that its source can be built for; empty: any */
    const char *framework;    /* that it is compiled against, or NULL */
    const Toolkit *installed; /* the one in use, or NULL */
    bool again;               /* over the same release */
} SourceBuild;

/* Whether one can be installed without root. */
bool toolkit_can_be_had(Version cuda);
/* Puts a toolkit of that CUDA with its compiler into the current folder and selects it, unless the
 * installed one will do. Returns the folder, or NULL. */
const char *script_provide_toolkit(Script *script, Version cuda, const Toolkit *installed);
/* Sets the variables that the package's build reads. */
void script_configure_build(Script *script, const SourceBuild *build);
/* Both, and then the installation. Returns what to say of it. */
const char *script_compile(Script *script, const SourceBuild *build);
