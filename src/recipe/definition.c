/* Apptainer and Singularity definition files. */
#include "base/path.h"
#include "recipe/files.h"

#include <string.h>

/* The file that %post may add variables to, which is read after %environment. */
#define LATE_ENVIRONMENT "/.singularity.d/env/91-environment.sh"

typedef struct {
    const RecipeFile *file;
    Arena *arena;
    StrList lines;
    Variables arguments;
    VEC(Stage) stages;
} Definition;

/* The first word of a line, in lower case. */
static const char *keyword_of(Arena *arena, const char *line) {
    line += strspn(line, " \t");
    return str_lower(arena, str_slice(arena, line, strcspn(line, " \t:")));
}

static bool starts_stage(Arena *arena, const char *line) {
    return str_equal(keyword_of(arena, line), "bootstrap") && str_contains(line, ":");
}

static size_t section_end(const Definition *reader, size_t start, size_t end) {
    size_t i = start + 1;
    while (i < end && !str_starts(keyword_of(reader->arena, reader->lines.items[i]), "%"))
        i++;
    return i;
}

/* A line with the values of %arguments in place of {{ NAME }}. */
static const char *line_at(const Definition *reader, size_t index) {
    Buffer text = {reader->arena};
    const char *at = reader->lines.items[index], *open = NULL, *close = NULL;
    for (; (open = strstr(at, "{{")) && (close = strstr(open, "}}")); at = close + 2) {
        const char *name =
            str_trim(reader->arena, str_slice(reader->arena, open + 2, (size_t)(close - open - 2)));
        const char *value = variables_get(reader->arguments, name);
        buffer_format(&text, "%.*s%s%.200s", (int)(open - at), at, value ? "" : UNKNOWN_MARK,
                      value ? value : name);
    }
    buffer_add(&text, at);
    return buffer_text(&text);
}

static Words words_at(const Definition *reader, size_t index) {
    const char *line = line_at(reader, index);
    return shell_words(reader->arena, str_slice(reader->arena, line, strcspn(line, "#")),
                       (int)index + 1, (Variables){0});
}

static Stage read_header(const Definition *reader, size_t start, size_t end) {
    Word image = {"an image without From", (int)start + 1};
    const char *name = NULL;
    for (size_t i = start; i < end; i++) {
        const char *line = line_at(reader, i), *keyword = keyword_of(reader->arena, line);
        StrList values = str_words(reader->arena, str_after(line, ":"), " \t");
        if (values.count && str_equal(keyword, "from"))
            image =
                (Word){str_replace(reader->arena, values.items[0], "docker://", ""), (int)i + 1};
        else if (values.count && str_equal(keyword, "stage"))
            name = values.items[0];
    }
    Stage stage = stage_from_image(reader->file, image);
    stage.name = name;
    return stage;
}

static void read_files(const Definition *reader, Stage *stage, size_t start, size_t end) {
    Arena *arena = reader->arena;
    Words heading = words_at(reader, start);
    const Stage *other = NULL;
    FOR_EACH (earlier, reader->stages)
        if (heading.count > 2 && str_equal(earlier->name, heading.items[2].text))
            other = earlier;
    for (size_t i = start + 1; i < end; i++) {
        Words paths = words_at(reader, i);
        if (!paths.count)
            continue;
        Step step = step_of(reader->file, stage, (int)i + 1);
        const char *from = paths.items[0].text, *to = paths.items[paths.count - 1].text;
        const char *path = step_path(&step, to);
        /* As with cp, what is copied to a folder that exists goes into it. */
        Place place = step_place(&step, path);
        if (paths.count > 1 &&
            (str_ends(to, "/") || place == PLACE_ABOVE || place == PLACE_PROGRAMS))
            path = step_path(&step, path_join(arena, path, path_name(from)));
        if (str_equal(words_text(heading, 1), "from"))
            step_copy_from(&step, other, step_path(&step, from), path);
        else
            step_copy_in(
                &step, path_normalize(arena, path_join(arena, reader->file->context, from)), path);
    }
}

static Content script_of(const Definition *reader, size_t start, size_t end) {
    Buffer script = {reader->arena};
    for (size_t i = start + 1; i < end; i++)
        buffer_format(&script, "%s\n", line_at(reader, i));
    return (Content){*reader->file, {buffer_text(&script), (int)start + 2}};
}

static void read_arguments(Definition *reader, size_t start, size_t end) {
    for (size_t i = start + 1; i < end; i++) {
        Words words = words_at(reader, i);
        if (words.count)
            assign_variable(reader->arena, &reader->arguments, words.items[0].text);
    }
}

static void add_to_environment(const RecipeFile *file, Stage *stage, Content script) {
    Step shell = step_of(file, stage, script.word.line);
    shell.variables = stage->kept;
    step_run_script(&shell, script);
    stage->kept = shell.variables;
}

static void read_section(Definition *reader, Stage *stage, const char *name, size_t start,
                         size_t end) {
    Arena *arena = reader->arena;
    if (str_equal(name, "%arguments")) {
        read_arguments(reader, start, end);
    } else if (matches_any(name, "%files %appfiles")) {
        read_files(reader, stage, start, end);
    } else if (str_equal(name, "%environment")) {
        add_to_environment(reader->file, stage, script_of(reader, start, end));
    } else if (matches_any(name, "%runscript %startscript")) {
        stage->command = (Invocation){*reader->file,
                                      shell_words(arena, "sh -c", (int)start + 1, (Variables){0})};
        VEC_PUSH(arena, stage->command.words, script_of(reader, start, end).word);
    } else {
        Step shell = step_of(reader->file, stage, (int)start + 1);
        StrList given = str_words(
            arena,
            "APPTAINER_ROOTFS= SINGULARITY_ROOTFS= APPTAINER_ENVIRONMENT=" LATE_ENVIRONMENT
            " SINGULARITY_ENVIRONMENT=" LATE_ENVIRONMENT,
            " ");
        FOR_EACH (variable, given)
            assign_variable(arena, &shell.variables, *variable);
        step_run_script(&shell, script_of(reader, start, end));
    }
}

static void read_sections(Definition *reader, Stage *stage, const char *name, size_t start,
                          size_t end) {
    for (size_t i = section_end(reader, start, end); i < end; i = section_end(reader, i, end))
        if (str_equal(keyword_of(reader->arena, reader->lines.items[i]), name))
            read_section(reader, stage, name, i, section_end(reader, i, end));
}

/* Sections take effect in a fixed order, wherever they stand. */
static void build_stage(Definition *reader, Stage *stage, size_t start, size_t end) {
    static const char order[] =
        "%setup %files %appfiles %post %appinstall %environment %startscript %runscript";
    StrList names = str_words(reader->arena, order, " ");
    FOR_EACH (name, names)
        read_sections(reader, stage, *name, start, end);
    Step step = step_of(reader->file, stage, (int)start + 1);
    Content late = step_read(&step, LATE_ENVIRONMENT);
    if (late.word.text)
        add_to_environment(reader->file, stage, late);
    for (size_t i = section_end(reader, start, end); i < end; i = section_end(reader, i, end)) {
        const char *name = keyword_of(reader->arena, reader->lines.items[i]);
        if (!matches_any(name, order) && !recipe_lists(reader->file, "section", name))
            stage_doubt(reader->arena, stage, CHANGES_NO_FACT,
                        recipe_line(reader->file, (int)i + 1),
                        "has the section %s, which is not read", name);
    }
}

const char *definition_read(const RecipeFile *file, const char *text, Stage *last) {
    Arena *arena = file->source->arena;
    Definition reader = {file, arena, str_split(arena, text, "\n")};
    for (size_t start = 0; start < reader.lines.count; start++) {
        if (!starts_stage(arena, reader.lines.items[start]))
            continue;
        if (reader.stages.count == MOST_STAGES)
            return str_format(arena, "has more than %d stages", MOST_STAGES);
        size_t end = start + 1;
        while (end < reader.lines.count && !starts_stage(arena, reader.lines.items[end]))
            end++;
        /* From may stand before Bootstrap in the first header. */
        size_t first = reader.stages.count ? start : 0;
        read_sections(&reader, last, "%arguments", start, end);
        *last = read_header(&reader, first, section_end(&reader, start, end));
        build_stage(&reader, last, start, end);
        VEC_PUSH(arena, reader.stages, *last);
    }
    return reader.stages.count ? NULL : "has no Bootstrap line";
}
