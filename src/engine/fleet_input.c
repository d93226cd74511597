#include "engine/fleet_input.h"

#include "base/map.h"
#include "base/path.h"
#include "engine/snapshot_input.h"
#include "facts/snapshot_text.h"
#include "os/input.h"
#include "text/intake/snapshot.h"

#include <errno.h>
#include <string.h>

const char no_snapshot[] = "there is no snapshot";

/* `srun --label` cuts lines into pieces of this size, and mixes those of different tasks. */
enum { SRUN_PIECE = 1024 };

/* The snapshot that is arriving under one label. */
typedef struct {
    const char *label;
    Buffer text; /* in an arena of its own; zeroed between snapshots */
} Task;

typedef struct {
    Arena *arena;
    TakeRecord *take;
    void *taker;
    const char *path; /* NULL for standard input */
    Buffer text;
    size_t line, records;
    size_t line_start; /* in `text`; not 0 within a snapshot that is indented over many lines */
    bool after_return; /* the last line ended in CR, which an LF may follow */
    bool whole;        /* the input is one snapshot, with whatever surrounds it */
    Map tasks_by_label;
    VEC(Task *) tasks;
} Reader;

/* The file's name without ".json" and what compression adds to it; NULL for other names. */
static const char *stem_of(Arena *arena, const char *path) {
    static const char *const endings[] = {"", ".gz", ".zst", ".xz", ".bz2"};
    const char *name = path_name(path), *dot = name;
    while (*dot && (dot = strstr(dot + 1, ".json")))
        for (size_t i = 0; i < ARRAY_COUNT(endings); i++)
            if (str_equal(dot + strlen(str_starts(dot, ".jsonl") ? ".jsonl" : ".json"), endings[i]))
                return str_slice(arena, name, (size_t)(dot - name));
    return NULL;
}

static const char *node_name(Arena *arena, const char *path) {
    const char *stem = path ? stem_of(arena, path) : "stdin";
    return stem ? stem : path_name(path);
}

/* Whether each line of the input is expected to be a node. */
static bool is_list(const Reader *reader) {
    return !reader->path || str_contains(path_name(reader->path), ".jsonl");
}

static void hand_over(Reader *reader, const char *problem) {
    Arena *arena = reader->arena;
    Record record = {node_name(arena, reader->path), reader->path ? reader->path : "stdin", problem,
                     buffer_text(&reader->text), reader->text.length};
    if (!reader->whole && (is_list(reader) || reader->records) && !problem) {
        record.name = str_format(arena, "%s:%zu", record.name, reader->line);
        record.origin = str_format(arena, "%s:%zu", record.origin, reader->line);
    }
    reader->take(reader->taker, &record);
    reader->records++;
    reader->text.length = reader->line_start = 0;
}

static void finish_task(Reader *reader, Task *task) {
    if (!task || !task->text.arena)
        return;
    Arena *arena = reader->arena;
    const char *origin =
        str_format(arena, "%s:%zu", reader->path ? reader->path : "stdin", reader->line);
    const char *name = is_digit(task->label[0]) && !strchr(task->label, '.')
                           ? str_format(arena, "task %s", task->label)
                           : task->label;
    reader->take(reader->taker,
                 &(Record){name, origin, NULL, buffer_text(&task->text), task->text.length});
    arena_destroy(task->text.arena);
    task->text = (Buffer){0};
}

enum { LONGEST_LABEL = 255 };

/* Of "LABEL: ..."; else 0. */
static size_t label_length(const char *line) {
    size_t length = strcspn(line, ": {\"\r\n");
    return length <= LONGEST_LABEL && str_starts(line + length, ": ") ? length : 0;
}

static bool starts_snapshot(const char *text) {
    return str_starts(text, "{\"" SNAPSHOT_KEY "\"");
}

/* Takes a line of the form "LABEL: PIECE", as srun, pdsh and clush write them, if it starts or
 * continues a snapshot. */
static bool take_labelled(Reader *reader, const char *line) {
    char label[LONGEST_LABEL + 1] = {0};
    size_t length = label_length(line);
    if (!length)
        return false;
    memcpy(label, line, length);
    const char *piece = line + length + strlen(": ");
    Task *task = map_get(&reader->tasks_by_label, label);
    if (starts_snapshot(piece)) {
        finish_task(reader, task);
        if (!task) {
            task = ARENA_NEW(reader->arena, Task);
            task->label = str_copy(reader->arena, label);
            map_set(reader->arena, &reader->tasks_by_label, task->label, task);
            VEC_PUSH(reader->arena, reader->tasks, task);
        }
        task->text.arena = arena_create();
    }
    if (!task || !task->text.arena)
        return false;
    length = strcspn(piece, "\r\n");
    if (task->text.length <= LARGEST_SNAPSHOT)
        buffer_add_bytes(&task->text, piece, length);
    if (length != SRUN_PIECE)
        finish_task(reader, task);
    return true;
}

/* Whether nothing but white space follows. */
static bool is_blank(const char *text) {
    return !text[strspn(text, " \t\r\n")];
}

/* What stands between snapshots and tells of no node: a fence, a list's bracket, ssh's last words.
 */
static bool is_filler(const char *line) {
    bool fence = (str_starts(line, "```") || str_starts(line, "~~~")) && !strchr(line, '{');
    return fence || is_blank(line + (*line == '[' || *line == ']')) ||
           str_matches(line, "Connection to * closed.*");
}

static void end_line(Reader *reader) {
    const char *text = buffer_text(&reader->text), *line = text + reader->line_start;
    size_t margin = margin_length(line);
    reader->line++;
    if (reader->line_start) {
        reader->line_start = reader->text.length;
        if (line[margin] == '}' && margin <= margin_length(text))
            hand_over(reader, NULL);
    } else if (line[margin] == '{' && is_blank(line + margin + 1)) {
        reader->line_start = reader->text.length;
    } else if (is_filler(line + margin)) {
        reader->text.length = 0;
    } else if (take_labelled(reader, line + margin)) {
        reader->records++;
        reader->text.length = 0;
    } else {
        hand_over(reader, NULL);
    }
}

static void add_text(Reader *reader, const char *text) {
    while (*text) {
        text += reader->after_return && *text == '\n';
        size_t length = strcspn(text, "\r\n");
        char end = text[length];
        length += end != '\0';
        /* Enough is kept to be refused as too large. */
        if (reader->text.length <= LARGEST_SNAPSHOT)
            buffer_add_bytes(&reader->text, text, length);
        reader->after_return = end == '\r';
        if (end)
            end_line(reader);
        text += length;
    }
}

/* One snapshot is one node, whatever banner or prompt surrounds it, and so is a file that has none.
 * But in a list, a line such as "ssh: ..." tells of a node that failed. */
static bool is_one_node(const Reader *reader, ByteStream *stream) {
    size_t length = stream_look(stream);
    while (!stream->ended && length <= LARGEST_SNAPSHOT && snapshot_count(stream->data) < 2)
        length = stream_look_beyond(stream, length * 2);
    const char *text = stream->data;
    size_t count = snapshot_count(text), lines = 0;
    if (count > 1 || is_blank(text) || (is_list(reader) && !count))
        return false;
    for (const char *line = text; *line; line += strspn(line, "\r\n")) {
        line += margin_length(line);
        size_t label = label_length(line);
        if (label && (is_list(reader) || starts_snapshot(line + label + strlen(": "))))
            return false;
        line += strcspn(line, "\r\n");
        lines++;
    }
    return !is_list(reader) || (lines > 1 && stream->ended);
}

static const char *read_source(Reader *reader, TextSource *source) {
    ByteStream *stream = source->text;
    if (source_problem(source))
        return source_problem(source);
    reader->whole = is_one_node(reader, stream);
    if (reader->whole)
        buffer_add_bytes(&reader->text, stream->data, stream->end);
    for (; !reader->whole && stream_look(stream); stream->start = stream->end)
        add_text(reader, stream->data);
    return source_snapshot_problem(source);
}

static const char *problem_of(Arena *arena, int error) {
    return error == ENOENT ? no_snapshot : str_format(arena, "cannot be read: %s", strerror(error));
}

/* The reader's buffer serves one file after another. */
static void read_file(Reader *reader, const char *path) {
    *reader = (Reader){reader->arena, reader->take, reader->taker, path, reader->text};
    Input input;
    int error = os_input_open(path, &input);
    if (error) {
        hand_over(reader, problem_of(reader->arena, error));
        return;
    }
    Arena *scratch = arena_create();
    const char *problem = read_source(reader, source_open(scratch, os_input_read, &input));
    os_input_close(&input);
    if (!problem && !reader->whole)
        end_line(reader);
    FOR_EACH (task, reader->tasks)
        finish_task(reader, *task);
    if (problem || reader->text.length)
        hand_over(reader, problem);
    else if (path && !reader->records)
        hand_over(reader, "is empty");
    arena_destroy(scratch);
}

static void refuse(Reader *reader, const char *path, const char *problem) {
    reader->path = path;
    hand_over(reader, problem);
}

/* A folder may hold notes and reports too. What is named as JSON counts, whatever it holds. */
static void read_entry(Reader *reader, const char *path) {
    FileInfo info;
    int error = os_stat(path, true, &info);
    bool named = stem_of(reader->arena, path) != NULL;
    os_forget_failure();
    if (error)
        refuse(reader, path, problem_of(reader->arena, error));
    else if (info.type == FILE_REGULAR &&
             (named || !info.size || is_snapshot_file(path) || os_failure()))
        read_file(reader, path);
    else if (named)
        refuse(reader, path, "is not a regular file");
}

void records_read(Arena *arena, const char *source, TakeRecord *take, void *taker) {
    Reader reader = {arena, take, taker, .text = {arena}};
    FileInfo info;
    bool standard = str_equal(source, "-");
    int error = standard ? 0 : os_stat(source, true, &info);
    if (standard || (!error && info.type != FILE_DIRECTORY)) {
        read_file(&reader, standard ? NULL : source);
        return;
    }
    StrList names = {0};
    error = error ? error : os_list(arena, source, &names);
    if (error)
        refuse(&reader, source, problem_of(arena, error));
    strlist_sort(&names);
    FOR_EACH (name, names)
        if (**name != '.')
            read_entry(&reader, path_join(arena, source, *name));
}
