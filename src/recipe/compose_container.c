/* What a Compose service changes about its image: variables, mounts and the command. */
#include "base/path.h"
#include "recipe/compose.h"
#include "recipe/files.h"

#include <string.h>

static void read_env_file(const Compose *compose, const DataNode *node, Stage *stage) {
    const char *name = compose_text(compose, node->text ? node : data_get(node, "path"));
    bool optional = compose_holds(compose, data_get(node, "required"), "false", 0);
    if (!(name && compose_read_env_file(compose, name, &stage->kept)) && !optional)
        stage_add_gap(compose->arena, stage, "the variables",
                      str_format(compose->arena, "%s names a file that could not be read",
                                 recipe_line(compose->file, node->line)));
}

static void read_environment(const Compose *compose, const DataNode *node, Stage *stage) {
    DataEntries entries = data_entries(node);
    FOR_EACH (entry, entries) {
        const char *assignment = compose_assignment(compose, entry);
        if (!assignment || !recipe_charge(compose->file, COST_OF_WORD + stage->kept.count / 8))
            continue;
        assign_at_line(compose->file, &stage->kept, (Word){assignment, entry->line});
        stage->image.expects_runtime |= str_starts(assignment, "NVIDIA_VISIBLE_DEVICES=");
    }
}

/* An entry of `volumes`, `tmpfs`, `configs` or `secrets`. */
static void read_mount(const Compose *compose, const DataNode *node, Stage *stage) {
    Arena *arena = compose->arena;
    StrList parts = str_split(arena, compose_text(compose, node), ":");
    const char *from =
        parts.count > 1 ? parts.items[0] : compose_text(compose, data_get(node, "source"));
    const char *to =
        parts.count > 1 ? parts.items[1] : compose_text(compose, data_get(node, "target"));
    /* A path alone is a volume that starts as a copy of what the image has there. */
    if (!to)
        return;
    Step step = step_of(compose->file, stage, node->line);
    step_mount(&step,
               str_starts(from, ".")
                   ? path_normalize(arena, path_join(arena, compose->file->context, from))
                   : NULL,
               step_path(&step, to));
}

/* Compose splits a string into words, and hands it to no shell. */
static Invocation invocation_of(const Compose *compose, const DataNode *node) {
    Arena *arena = compose->arena;
    Invocation invocation = {*compose->file};
    const char *text = node->is_null ? NULL : compose_text(compose, node);
    if (text) {
        /* The dollar signs that are left are for the container's shell. */
        invocation.words =
            shell_words(arena, str_replace(arena, text, "$", "\x02"), node->line, (Variables){0});
        FOR_EACH (word, invocation.words)
            word->text = str_replace(arena, word->text, "\x02", "$");
    }
    FOR_EACH (entry, node->entries)
        if ((text = compose_text(compose, entry->value)))
            VEC_PUSH(arena, invocation.words, (Word){text, entry->line});
    return invocation;
}

/* A string is a script. A list starts with NONE, CMD or CMD-SHELL. */
static Invocation health_check_of(const Compose *compose, const DataNode *test) {
    Words given = invocation_of(compose, test).words;
    const char *script = str_equal(words_text(given, 0), "CMD-SHELL")
                             ? words_join(compose->arena, words_after(given, 1))
                             : compose_text(compose, test);
    if (!script)
        return (Invocation){*compose->file, words_after(given, 1)};
    Words words = shell_words(compose->arena, "sh -c", test->line, (Variables){0});
    VEC_PUSH(compose->arena, words, (Word){script, test->line});
    return (Invocation){*compose->file, words};
}

static void read_key(const Compose *compose, const DataEntry *entry, Stage *stage) {
    const DataNode *node = entry->value;
    const char *source = recipe_line(compose->file, entry->line);
    if (matches_any(entry->key, "volumes configs secrets")) {
        FOR_EACH (mount, node->entries)
            if (recipe_charge(compose->file, COST_OF_WORD))
                read_mount(compose, mount->value, stage);
    } else if (str_equal(entry->key, "env_file")) {
        if (node->text)
            read_env_file(compose, node, stage);
        FOR_EACH (file, node->entries)
            read_env_file(compose, file->value, stage);
    } else if (str_equal(entry->key, "working_dir") && compose_text(compose, node)) {
        Step step = step_of(compose->file, stage, entry->line);
        stage->workdir = step_path(&step, node->text);
    } else if (str_equal(entry->key, "extends")) {
        if (data_get(node, "file"))
            stage_doubt(compose->arena, stage, CHANGES_NO_FACT, source,
                        "extends a service of another file, which is not followed");
    } else if (!recipe_lists(compose->file, "compose-key", entry->key)) {
        stage_doubt(compose->arena, stage, CHANGES_ANYTHING, source,
                    "has the key %s, whose effect is not known", entry->key ? entry->key : "-");
    }
}

void compose_start(const Compose *compose, const DataNode *service, Stage *stage) {
    const DataNode *chain[LONGEST_EXTENDS];
    size_t length = 0;
    for (const DataNode *each = service; each && length < LONGEST_EXTENDS;
         each = compose_parent(compose, each))
        chain[length++] = each;
    for (size_t i = length; i-- > 0;)
        FOR_EACH (entry, chain[i]->entries)
            if (recipe_charge(compose->file, COST_OF_WORD))
                read_key(compose, entry, stage);
    for (size_t i = length; i-- > 0;)
        read_environment(compose, data_get(chain[i], "environment"), stage);
    const DataNode *entrypoint = compose_setting(compose, service, "entrypoint");
    const DataNode *command = compose_setting(compose, service, "command");
    if (entrypoint && !entrypoint->is_null) {
        stage->entrypoint = invocation_of(compose, entrypoint);
        stage->command = (Invocation){0};
    }
    if (command && !command->is_null)
        stage->command = invocation_of(compose, command);
    const DataNode *test = compose_setting(compose, service, "healthcheck.test");
    if (test && !test->is_null)
        stage->health_check = health_check_of(compose, test);
    stage_start(compose->file, stage);
}
