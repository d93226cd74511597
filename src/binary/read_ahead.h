/* Reading files on a second thread, while the first does other work. It only saves time: a job
 * is done whole, by one thread or the other, so which of them comes first changes no result. */
#pragma once

#include "binary/summary.h"

typedef struct ReadAhead ReadAhead;

/* NULL where a second thread cannot read the tree. The functions below accept that. */
ReadAhead *read_ahead_start(Arena *arena, Tree *tree, Summaries *summaries);
/* Announces that these parts will probably be asked for. `question` is as for summaries_read(). */
void read_ahead_add(ReadAhead *ahead, const char *path, unsigned parts,
                    const CodeQuestion *question);
/* The same for a file that the loader will reach by some other path. It goes first. */
void read_ahead_add_library(ReadAhead *ahead, const char *path, unsigned parts,
                            const CodeQuestion *question);
/* What is known of the file by now, without reading or waiting; may be NULL. */
const Summary *read_ahead_peek(ReadAhead *ahead, const char *path);

/* Other reading, which uses nothing but its arguments, and may be repeated. Its result lives in
 * `arena`. */
typedef void *ReadFunction(Arena *arena, Tree *tree, const char *path);
void read_ahead_call(ReadAhead *ahead, ReadFunction *read, const char *path);
/* The result of such a call. What was not announced is read now, into `arena` and from `tree`. */
void *read_ahead_result(ReadAhead *ahead, Arena *arena, Tree *tree, ReadFunction *read,
                        const char *path);

/* Ends the thread, and drops what nobody has asked for. */
void read_ahead_stop(ReadAhead *ahead);
