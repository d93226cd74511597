/* Snapshots as a source of facts. */
#pragma once

#include "engine/machine.h"
#include "engine/snapshot_input.h"

/* The snapshot's facts, on its own machine unless `machine` stands for another. */
void snapshot_facts(const Snapshot *snapshot, Machine machine, Facts *facts);
/* Makes the commands of findings about a redacted snapshot work on its machine. */
void snapshot_mend_commands(Arena *arena, const Snapshot *snapshot, Findings findings);
