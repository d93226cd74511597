/* Dockerfiles: instructions, stages, ARG and ENV. */
#include "base/path.h"
#include "recipe/files.h"
#include "recipe/pip.h"

#include <jansson.h>
#include <string.h>

typedef struct {
    const char *keyword; /* in lower case */
    const char *rest;    /* with a line break for each that the file has, so that lines count */
    int line;
} Instruction;

typedef struct {
    const RecipeFile *file;
    Arena *arena;
    const char *at;
    int line;
    char escape;
    Variables given, globals; /* build arguments, and the ARGs before the first FROM */
    VEC(Stage) stages;
} Dockerfile;

static char *take_line(Dockerfile *reader) {
    size_t length = strcspn(reader->at, "\n");
    char *line = str_slice(reader->arena, reader->at, length);
    reader->at += length + (reader->at[length] != 0);
    reader->line++;
    while (length && is_space(line[length - 1]))
        line[--length] = 0;
    return line;
}

static bool is_blank(const char *line) {
    line += strspn(line, " \t");
    return !*line || *line == '#';
}

static void take_heredocs(Dockerfile *reader, Buffer *text) {
    const char *head = str_copy(reader->arena, buffer_text(text)), *body = reader->at;
    for (const char *at = strstr(head, "<<"); at; at = strstr(at + 2, "<<")) {
        const char *delimiter = heredoc_delimiter(reader->arena, at + 2);
        int line = reader->line;
        const char *end = delimiter && at > head && at[-1] != '<'
                              ? heredoc_skip(reader->at, delimiter, &line)
                              : NULL;
        /* Without a closing line the `<<` was something else, such as a shift. */
        if (end && (*end || strstr(reader->at, delimiter))) {
            reader->at = end;
            reader->line = line;
        }
    }
    buffer_add(text, "\n");
    buffer_add_bytes(text, body, (size_t)(reader->at - body));
}

static bool next_instruction(Dockerfile *reader, Instruction *instruction) {
    char *line = NULL;
    do {
        if (!*reader->at)
            return false;
        instruction->line = reader->line;
        line = take_line(reader);
        if (!reader->stages.count && matches_any(line, "#*escape*=*`"))
            reader->escape = '`';
    } while (is_blank(line));
    line += strspn(line, " \t");
    size_t length = strcspn(line, " \t\\");
    instruction->keyword = str_lower(reader->arena, str_slice(reader->arena, line, length));
    Buffer text = {reader->arena};
    for (line += length; *line && line[strlen(line) - 1] == reader->escape;) {
        buffer_add_bytes(&text, line, strlen(line) - 1);
        do {
            buffer_add(&text, "\\\n");
            line = take_line(reader);
        } while (*reader->at && is_blank(line));
    }
    buffer_add(&text, line);
    if (matches_any(instruction->keyword, "run copy add"))
        take_heredocs(reader, &text);
    instruction->rest = buffer_text(&text);
    return true;
}

static const Stage *stage_named(const Dockerfile *reader, const char *name) {
    name = str_lower(reader->arena, name);
    FOR_EACH (stage, reader->stages)
        if (str_equal(stage->name, name) ||
            str_equal(str_format(reader->arena, "%td", stage - reader->stages.items), name))
            return stage;
    return NULL;
}

static bool read_from(Dockerfile *reader, Instruction instruction) {
    Words words = shell_words(reader->arena, instruction.rest, instruction.line, reader->globals);
    size_t i = 0;
    bool other_processor = false;
    for (; i < words.count && str_starts(words.items[i].text, "--"); i++)
        other_processor |= matches_any(words.items[i].text, "*/arm* */aarch64 */ppc*");
    if (i == words.count)
        return false;
    const Stage *parent = stage_named(reader, words.items[i].text);
    Stage stage = parent ? stage_from_stage(reader->arena, parent)
                         : stage_from_image(reader->file, words.items[i]);
    stage.other_processor |= other_processor;
    if (stage.trigger)
        stage_doubt(reader->arena, &stage, CHANGES_ANYTHING, stage.trigger,
                    "has an ONBUILD, which is not followed");
    stage.trigger = NULL;
    stage.inherited_command = true;
    if (i + 2 < words.count)
        stage.name = str_lower(reader->arena, words.items[i + 2].text);
    VEC_PUSH(reader->arena, reader->stages, stage);
    return true;
}

static void read_arg(Dockerfile *reader, Stage *stage, Words words) {
    FOR_EACH (word, words) {
        const char *name = str_slice(reader->arena, word->text, strcspn(word->text, "="));
        const char *value = variables_get(reader->given, name);
        value = value ? value : str_after(word->text, "=");
        value = value ? value : variables_get(reader->globals, name);
        /* ENV outranks an ARG of the same name. */
        if (value && !(stage && variables_get(stage->kept, name)))
            assign_variable(reader->arena, stage ? &stage->variables : &reader->globals,
                            str_format(reader->arena, "%s=%s", name, value));
    }
}

static void read_env(const Dockerfile *reader, Stage *stage, Words words) {
    if (words.count && !str_contains(words.items[0].text, "=")) {
        words.items[0].text = str_format(reader->arena, "%s=%s", words.items[0].text,
                                         words_join(reader->arena, words_after(words, 1)));
        words.count = 1;
    }
    FOR_EACH (word, words) {
        assign_at_line(reader->file, &stage->variables, *word);
        assign_at_line(reader->file, &stage->kept, *word);
        Step step = step_of(reader->file, stage, word->line);
        pip_weigh_setting(&step, str_slice(reader->arena, word->text, strcspn(word->text, "=")),
                          str_after(word->text, "="));
    }
}

/* The words of ["a", "b"]; none where the text is no such list. */
static Words exec_form(Arena *arena, const char *text, int line) {
    Words words = {0};
    json_t *list = json_loads(str_replace(arena, text, "\\\n", ""), 0, NULL);
    for (size_t i = 0; i < json_array_size(list); i++)
        if (json_is_string(json_array_get(list, i)))
            VEC_PUSH(arena, words,
                     (Word){str_copy(arena, json_string_value(json_array_get(list, i))), line});
    json_decref(list);
    return words;
}

/* NULL where the path leaves the build context. */
static const char *context_path(const Dockerfile *reader, const char *path) {
    const char *context = reader->file->context;
    path = path_normalize(reader->arena, str_format(reader->arena, "%s/%s", context, path));
    return path_within(path, context) ? path : NULL;
}

/* Where a file lands that is copied to `to`. */
static const char *file_destination(const Step *step, const char *from, const char *to) {
    const char *path = step_path(step, to);
    Place place = step_place(step, path);
    bool folder = matches_any(to, "*/ . */.") || place == PLACE_ABOVE || place == PLACE_PROGRAMS;
    return folder ? step_path(step, path_join(step_arena(step), path, path_name(from))) : path;
}

static void copy_from_context(const Dockerfile *reader, const Step *step, const char *name,
                              const char *to, bool unpacks) {
    Tree *tree = reader->file->source->tree;
    const char *from = context_path(reader, name);
    bool archive = unpacks && matches_any(name, "*.tar *.tar.* *.tgz *.txz *.tbz2");
    if (str_contains(name, "://")) {
        step_write(step, file_destination(step, name, to), (Content){0}, false);
    } else if (from && tree_is_directory(tree, from)) {
        step_copy_in(step, from, step_path(step, to));
    } else if (!from || archive || is_unknown(name) || str_ends(name, "/")) {
        step_fill(step, step_path(step, to));
    } else if (!strpbrk(name, "*?[")) {
        step_copy_in(step, from, file_destination(step, name, to));
    } else if (recipe_charge(reader->file, COST_OF_FILE)) {
        StrList found = tree_glob_in(tree, reader->file->context, name);
        FOR_EACH (each, found)
            if (recipe_charge(reader->file, COST_OF_WORD))
                step_copy_in(step, *each,
                             tree_is_directory(tree, *each) ? step_path(step, to)
                                                            : file_destination(step, *each, to));
        if (!found.count)
            step_fill(step, file_destination(step, name, to));
    }
}

/* Whether another image's path is a file or a folder can be told only by its name. */
static void copy_from_image(const Dockerfile *reader, const Step *step, const char *image,
                            const char *from, const char *to) {
    const Stage *other = stage_named(reader, image);
    const char *path = step_path(step, to);
    bool folder =
        matches_any(from, "*/ */bin */python3* *cuda-*") || str_contains(path_name(from), "env");
    bool file =
        !folder && (strpbrk(path_name(from), ".*") || step_place(step, path) == PLACE_PROGRAMS);
    from = path_normalize(reader->arena, path_join(reader->arena, "/", from));
    if (other != step->stage)
        step_copy_from(step, other, from,
                       file && !matches_any(from, "*/.local") ? file_destination(step, from, to)
                                                              : path);
}

static void copy_heredoc(const Step *step, const char *text) {
    Shell shell = {step_arena(step), text, step->line};
    ShellCommand command;
    if (!shell_next(&shell, step->variables, &command) || !command.words.count)
        return;
    const char *path = step_path(step, command.words.items[command.words.count - 1].text);
    bool single = str_count(str_slice(shell.arena, text, strcspn(text, "\n")), '<') == 2;
    if (single)
        step_write(step, path, (Content){*step->file, command.here}, false);
    else
        step_fill(step, path);
}

static void read_copy(const Dockerfile *reader, const Step *step, Instruction instruction,
                      Words words) {
    const char *origin = NULL, *list = strchr(instruction.rest, '[');
    Words paths = exec_form(reader->arena, list ? list : "", instruction.line);
    bool listed = paths.count;
    FOR_EACH (path, paths)
        path->text = shell_expand(reader->arena, path->text, step->variables);
    FOR_EACH (word, words) {
        if (str_starts(word->text, "<<")) {
            copy_heredoc(step, instruction.rest);
            return;
        }
        if (str_starts(word->text, "--from="))
            origin = str_after(word->text, "=");
        else if (!listed && !str_starts(word->text, "--"))
            VEC_PUSH(reader->arena, paths, *word);
    }
    for (size_t i = 0; i + 1 < paths.count; i++) {
        const char *from = paths.items[i].text, *to = paths.items[paths.count - 1].text;
        if (origin)
            copy_from_image(reader, step, origin, from, to);
        else
            copy_from_context(reader, step, from, to, str_equal(instruction.keyword, "add"));
    }
}

static void read_mount(const Dockerfile *reader, const Step *step, const char *options) {
    Variables fields =
        str_words(reader->arena, shell_expand(reader->arena, options, step->variables), ",");
    const char *origin = variables_get(fields, "from"), *type = variables_get(fields, "type");
    const char *from = variables_get(fields, "source"), *to = variables_get(fields, "target");
    const Stage *other = origin ? stage_named(reader, origin) : NULL;
    from = from ? from : variables_get(fields, "src");
    to = to ? to : variables_get(fields, "dst");
    to = to ? to : variables_get(fields, "destination");
    if (other && other != step->stage)
        FOR_EACH (compilation, other->image.compilations)
            stage_add_compilation(reader->arena, step->stage, *compilation);
    bool binds = !origin && (!type || str_equal(type, "bind"));
    if (to)
        step_mount(step, binds ? context_path(reader, from ? from : ".") : NULL,
                   step_path(step, to));
}

/* The exec form as it is, and the shell form as an argument of the stage's SHELL. */
static Words command_line(Arena *arena, const Stage *stage, const char *text, int line) {
    Words words = exec_form(arena, text, line);
    if (words.count || str_equal(str_replace(arena, str_trim(arena, text), " ", ""), "[]"))
        return words;
    FOR_EACH (word, stage->shell)
        VEC_PUSH(arena, words, (Word){word->text, line});
    if (!words.count)
        words = shell_words(arena, "sh -c", line, (Variables){0});
    VEC_PUSH(arena, words, (Word){text, line});
    return words;
}

static void read_run(const Dockerfile *reader, Step *step, const char *at) {
    while (*at == ' ' || *at == '\t' || str_starts(at, "\\\n") || str_starts(at, "--")) {
        size_t length = *at == '-' ? strcspn(at, " \t\\\n") : *at == '\\' ? 2 : 1;
        if (str_starts(at, "--mount="))
            read_mount(reader, step, str_after(str_slice(reader->arena, at, length), "="));
        step->line += *at == '\\';
        at += length;
    }
    if (str_starts(at, "<<"))
        at = str_format(reader->arena, "sh %s", at);
    step_run_words(step, command_line(reader->arena, step->stage, at, step->line));
}

static void read_start(const Dockerfile *reader, Stage *stage, Instruction instruction) {
    Invocation invocation = {
        *reader->file, command_line(reader->arena, stage, instruction.rest, instruction.line)};
    if (str_equal(instruction.keyword, "cmd")) {
        stage->command = invocation;
        stage->inherited_command = false;
        return;
    }
    stage->entrypoint = invocation;
    if (stage->inherited_command)
        stage->command = (Invocation){0};
}

/* Options come first, then NONE, or CMD and a command line. */
static void read_health_check(const Dockerfile *reader, Stage *stage, Instruction instruction) {
    const char *command = strcasestr(instruction.rest, "cmd");
    stage->health_check = (Invocation){*reader->file};
    if (command)
        stage->health_check.words =
            command_line(reader->arena, stage, command + strlen("cmd"), instruction.line);
}

static void read_in_stage(const Dockerfile *reader, Stage *stage, Instruction instruction,
                          Words words) {
    const char *keyword = instruction.keyword;
    Step step = step_of(reader->file, stage, instruction.line);
    if (str_equal(keyword, "env"))
        read_env(reader, stage, words);
    else if (str_equal(keyword, "workdir"))
        stage->workdir = step_path(&step, words_join(reader->arena, words));
    else if (matches_any(keyword, "copy add"))
        read_copy(reader, &step, instruction, words);
    else if (str_equal(keyword, "run"))
        read_run(reader, &step, instruction.rest);
    else if (str_equal(keyword, "shell"))
        stage->shell = exec_form(reader->arena, instruction.rest, instruction.line);
    else if (matches_any(keyword, "cmd entrypoint"))
        read_start(reader, stage, instruction);
    else if (str_equal(keyword, "healthcheck"))
        read_health_check(reader, stage, instruction);
    else if (str_equal(keyword, "onbuild"))
        stage->trigger = step_source(&step);
    else if (!recipe_lists(reader->file, "instruction", keyword))
        step_doubt(&step, CHANGES_ANYTHING, "has an instruction that is not known");
}

static void read_instruction(Dockerfile *reader, Instruction instruction) {
    Stage *stage = reader->stages.count ? &reader->stages.items[reader->stages.count - 1] : NULL;
    Variables variables = stage ? stage->variables : reader->globals;
    Words words = shell_words(reader->arena, instruction.rest, instruction.line, variables);
    if (!recipe_charge(reader->file, words.count * (COST_OF_WORD + variables.count / 8)))
        return;
    if (str_equal(instruction.keyword, "arg"))
        read_arg(reader, stage, words);
    else if (stage)
        read_in_stage(reader, stage, instruction, words);
}

const char *dockerfile_read(const RecipeFile *file, const char *text, int first_line,
                            Variables arguments, const char *target_stage, Stage *last) {
    Arena *arena = file->source->arena;
    Dockerfile reader = {file, arena, text, first_line, '\\', arguments};
    for (Instruction instruction; next_instruction(&reader, &instruction);) {
        if (!str_equal(instruction.keyword, "from"))
            read_instruction(&reader, instruction);
        else if (reader.stages.count == MOST_STAGES)
            return str_format(arena, "has more than %d stages", MOST_STAGES);
        else if (!read_from(&reader, instruction))
            return str_format(arena, "names no image after FROM, on line %d", instruction.line);
    }
    if (!reader.stages.count)
        return "has no FROM line";
    const Stage *chosen = target_stage ? stage_named(&reader, target_stage)
                                       : &reader.stages.items[reader.stages.count - 1];
    if (!chosen)
        return str_format(arena, "has no stage named %s", target_stage);
    *last = *chosen;
    return NULL;
}
