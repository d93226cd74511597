/* What a running command and its descendants are and have mapped, from looks at /proc. A process
 * takes its mappings with it when it ends, so they are noted while it lives. */
#pragma once

#include "base/map.h"
#include "base/variables.h"
#include "tree/tree.h"

/* One process, from one exec to the next. */
typedef struct {
    Arena *arena; /* its own, so that a command may start any number of them */
    int pid;
    int64_t first_seen, ended; /* microseconds; 0 while it lives */
    const char *executable;
    const char *program; /* as it was started: a venv's python, not the file behind the link */
    Variables variables;
    StrList mapped; /* the files whose code it had mapped at any time, oldest first */
    Map is_mapped;
    bool is_python;
    bool has_cuda;      /* a CUDA library other than the driver's, or a component */
    bool has_driver;    /* libcuda */
    bool has_jit;       /* the driver's compiler */
    uint32_t code_sign; /* changes when its mappings of code do */
} Watched;

typedef VEC(int) Pids;

typedef struct {
    Arena *arena;
    VEC(Watched *) processes; /* oldest first; of those that ended, only the latest that matter */
    Pids listed;              /* all of the machine's at the last look, ascending */
    int64_t start, last_birth;
} Watch;

/* What ran, as far as CUDA is concerned. Zeroed where nothing was seen. */
typedef struct {
    const char *program;
    Variables variables;
    StrList mapped; /* newest first */
    bool has_cuda, has_driver;
} Observed;

/* Call it before the command starts, and watch_add() after. */
Watch watch_begin(Arena *arena, int64_t now);
void watch_add(Watch *watch, int pid, int64_t now);
/* Returns the microseconds after which the next look is due. */
int64_t watch_look(Watch *watch, int64_t now);
/* The result lives in `arena`. */
Observed watch_result(Arena *arena, const Watch *watch);
/* The kernel's own line on a watched process that crashed in the driver's code, or NULL. */
const char *watch_driver_crash(Arena *arena, const Watch *watch);
void watch_end(Watch *watch);

/* Brings one record up to date. False where the process has become another program. */
bool watched_refresh(Watched *process, const Watched *parent, Arena *scratch);
