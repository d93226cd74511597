#include "text/intake/snapshot.h"

#include "facts/snapshot_text.h"

#include <string.h>

bool stream_has_snapshot(ByteStream *stream) {
    enum { NEAR_START = 256 * 1024 };
    stream_look_beyond(stream, NEAR_START);
    return snapshot_sighted(stream_ahead(stream));
}

const char *source_snapshot_problem(const TextSource *source) {
    const char *problem = source_problem(source);
    return problem ? problem : source_damage(source);
}

void intake_take_snapshot(Arena *arena, ByteStream *stream, Intake *intake) {
    if (!stream_has_snapshot(stream))
        return;
    size_t length = stream_look_beyond(stream, LARGEST_SNAPSHOT);
    char *text = stream_ahead(stream);
    TextRange range;
    Snapshot *snapshot = ARENA_NEW(arena, Snapshot);
    const char *problem = snapshot_locate(stream->arena, text, length, &range);
    if (!problem)
        problem =
            snapshot_read(arena, str_slice(stream->arena, text, range.end), range.end, snapshot);
    if (problem) {
        intake->snapshot_problem = str_copy(arena, problem);
        return;
    }
    intake->snapshot = snapshot;
    /* Its lines are still counted, but a snapshot alone must not make the text long. */
    size_t kept = range.end;
    for (size_t i = range.end; i-- > range.start;)
        if (text[i] == '\n' || text[i] == '\r')
            text[--kept] = text[i];
    memmove(text + (kept - range.start), text, range.start);
    stream->start += kept - range.start;
}

/* Between the lines with keys stand those with brackets, a list's items and wrapped paths. */
static bool continues_json(const char *line) {
    static const char *const joints[] = {"\",\"", "\":", ":\"", "\"}", "\"]", "{\""};
    for (size_t i = 0; i < ARRAY_COUNT(joints); i++)
        if (strstr(line, joints[i]))
            return true;
    return *line == '"' || !strchr(line, ' ');
}

void intake_drop_snapshot_lines(Arena *scratch, Intake *intake) {
    Lines *lines = &intake->lines;
    Buffer quoting = {scratch};
    FOR_EACH (line, *lines)
        if (strpbrk(line->text, "\"{}"))
            buffer_add(&quoting, line->text);
    if (!snapshot_sighted(buffer_text(&quoting)))
        return;
    if (!intake->snapshot_problem)
        intake->snapshot_problem = intake->snapshot
                                       ? "holds more than one snapshot"
                                       : "holds a snapshot that was altered, or is lost in a long "
                                         "text; save it as a file of its own";
    intake->snapshot = NULL;
    size_t kept = 0;
    bool within = false;
    FOR_EACH (line, *lines) {
        within = snapshot_key_in(line->text) || (within && continues_json(line->text));
        if (!within)
            lines->items[kept++] = *line;
    }
    lines->count = kept;
}
