/* check, explain, plan and inspect as tools. Each gives its command's text report as content, and
 * its JSON as structured content. */
#pragma once

#include "engine/engine.h"

#include <jansson.h>

/* What holds for every call. With `refuse_paths`, and an empty folder as `root`, no call reads a
 * file of this machine or starts the probe. */
typedef struct {
    const char *root, *data; /* as in MachineChoice */
    ProbeChoice probe;
    bool refuse_paths; /* an argument that names a file is an error */
} ToolSettings;

/* The `tools` of a reply to tools/list. */
json_t *tools_describe(Arena *arena, const ToolSettings *settings);
/* The result of tools/call, or NULL where no tool has that name. `arguments` may be NULL. */
json_t *tools_call(const ToolSettings *settings, const char *name, json_t *arguments);
