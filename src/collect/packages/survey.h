/* Which of a package's native files have to do with the GPU, and which of those it would load. */
#pragma once

#include "base/map.h"
#include "collect/stack/stack.h"

/* A framework's process, into which the packages that are built on it are loaded. */
typedef struct {
    Stack stack;
    Component component;
    const Traits *traits;
    bool exports_announced;
} HostProcess;

/* What the examination of one environment's packages shares. */
typedef struct {
    Collector *collector;
    const Host *host;
    Target *target;
    VEC(HostProcess *) frameworks;
    Map installed; /* a library's file name to the path at which some wheel has it */
} Environment;

typedef struct {
    const char *path;
    const Summary *summary;
} Binary;

typedef VEC(Binary) Binaries;

/* A package's binaries that hold GPU code, need a CUDA library or name one to open. */
typedef struct {
    Binaries binaries;
    HostProcess *host; /* whose libraries they link to, or that the package's row names; or NULL */
    bool only_driver;  /* they do no more than name the driver */
    bool linked;       /* one of them links to the host */
    Unmatched pythons; /* where all its modules are for other Pythons */
} Survey;

Survey survey_package(Environment *environment, const Package *package, const Traits *traits);
/* The Pythons that its modules are for, where none is for the environment's. */
Unmatched survey_pythons(const Environment *environment, const Package *package);
/* Has its files read ahead; of those that have been, what their loading will ask next. */
void survey_announce(const Environment *environment, const Package *package, const Traits *traits);
/* Whether its name, its requirements or its row say so, for where its files cannot. */
bool declares_gpu_use(Knowledge *knowledge, const Package *package);
/* How much of a framework's own code must serve a GPU. */
Coverage own_coverage(const Traits *traits);
/* Whether it is one of the host's own libraries. `host` may be NULL. */
bool host_owns(const HostProcess *host, const char *soname);
