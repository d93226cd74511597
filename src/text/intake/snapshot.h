/* Snapshots in the input of a command. */
#pragma once

#include "text/intake/intake.h"
#include "text/intake/source.h"

/* Whether a snapshot, or a part of one, stands near the start. Leaves the stream where it is. */
bool stream_has_snapshot(ByteStream *stream);
/* As source_problem(), for text that is of use only if it is whole. */
const char *source_snapshot_problem(const TextSource *source);

/* Reads a snapshot that stands near the start, and takes it out of the stream. */
void intake_take_snapshot(Arena *arena, ByteStream *stream, Intake *intake);
/* Takes out of the lines what remains of snapshots that could not be read. */
void intake_drop_snapshot_lines(Arena *scratch, Intake *intake);
