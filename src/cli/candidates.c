#include "cli/candidates.h"

#include "cli/commands.h"
#include "knowledge/manual.h"
#include "knowledge/planning.h"

#include <string.h>

/* What the words before the cursor say. */
typedef struct {
    const Command *command; /* check, unless another is named */
    bool may_name_command, wants_help, only_operands;
    size_t operands;
    OptionId awaited;     /* the option whose value comes next, or OPTION_COUNT */
    size_t other_program; /* the word at which its line starts, from 1; or 0 */
} Position;

static void pass_operand(Position *position, const char *word, size_t number) {
    const Command *named = position->may_name_command ? command_named(word) : NULL;
    if (position->may_name_command && str_equal(word, "help")) {
        position->wants_help = true;
        return;
    }
    position->may_name_command = false;
    if (named)
        position->command = named;
    else if (position->command->runs_operands)
        position->other_program = number;
    else
        position->operands++;
}

static Position position_after(StrList words) {
    Position position = {&check_command, .may_name_command = true, .awaited = OPTION_COUNT};
    for (size_t i = 0; i < words.count && !position.other_program; i++) {
        const char *word = words.items[i];
        OptionId id = option_named(word);
        if (position.awaited != OPTION_COUNT) {
            /* bash hands --gpu=H100 over as three words. */
            position.awaited = str_equal(word, "=") ? position.awaited : OPTION_COUNT;
        } else if (position.only_operands || word[0] != '-' || !word[1]) {
            pass_operand(&position, word, i + 1);
        } else if (str_equal(word, "--")) {
            position.only_operands = true;
            position.may_name_command = false;
        } else if (id != OPTION_COUNT && option_of(id)->value) {
            position.awaited = id;
        }
    }
    return position;
}

static void offer(Buffer *answer, const char *word, const char *description) {
    buffer_format(answer, "%s\t%s\n", word, description);
}

static void offer_each(Buffer *answer, StrList words) {
    FOR_EACH (word, words)
        offer(answer, *word, "");
}

/* "RTX3090", "TITAN-V": a spelling that --gpu takes and that needs no quotes. */
static const char *gpu_word(Arena *arena, const char *name) {
    StrList parts = str_words(arena, name, " ()");
    Buffer word = {arena};
    FOR_EACH (part, parts) {
        if (str_equal(*part, "GeForce") || str_equal(*part, "Tesla"))
            continue;
        bool would_merge = word.length && is_digit(word.data[word.length - 1]) == is_digit(**part);
        buffer_format(&word, "%s%s", would_merge ? "-" : "", *part);
    }
    return buffer_text(&word);
}

static void offer_gpus(Buffer *answer) {
    Arena *arena = answer->arena;
    Table table = knowledge_table(knowledge_create(arena), "gpus.tsv");
    FOR_EACH (row, table) {
        const char *name = row_text(row, "name");
        bool one_chip = str_words(arena, row_text(row, "capability"), " ,").count == 1;
        if (one_chip)
            offer(answer, gpu_word(arena, name), name);
    }
}

static void offer_packages(Buffer *answer) {
    Knowledge *knowledge = knowledge_create(answer->arena);
    offer_each(answer, planned_frameworks(knowledge));
    offer_each(answer, planned_companions(knowledge));
}

static void offer_causes(Buffer *answer) {
    Manual manual = manual_read(knowledge_create(answer->arena));
    FOR_EACH (entry, manual)
        offer(answer, entry->id, entry->summary);
}

/* `usage` is a value or the operands as --help shows them: "DIR", "[ID]", "pip|uv". */
static void answer_for_usage(Buffer *answer, const char *usage) {
    static const char *const files[] = {"FILE", "PATH", "TARGET", "SNAPSHOT", "A"};
    Arena *arena = answer->arena;
    StrList words = str_words(arena, usage, "[]. |");
    const char *by_shell = strlist_contains(words, "DIR") ? "folders" : "nothing";
    for (size_t i = 0; i < ARRAY_COUNT(files); i++)
        by_shell = strlist_contains(words, files[i]) ? "files" : by_shell;
    buffer_format(answer, "%s\n", by_shell);
    if (str_contains(usage, "|"))
        offer_each(answer, words);
    else if (strlist_contains(words, "PACKAGE"))
        offer_packages(answer);
    else if (strlist_contains(words, "ID"))
        offer_causes(answer);
}

static void answer_for_value(Buffer *answer, const Command *command, OptionId id) {
    answer_for_usage(answer, id == OPTION_COUNT ? NULL : command_option_value(command, id));
    if (id == OPTION_GPU)
        offer_gpus(answer);
}

static void answer_for_option(Buffer *answer, const Position *position) {
    buffer_add(answer, "nothing\n");
    for (OptionId id = 0; id < OPTION_COUNT; id++)
        if (command_takes(position->command, id) ||
            (id == OPTION_VERSION && position->may_name_command))
            offer(answer, option_of(id)->name, option_of(id)->help);
}

/* The first word may be a target too, but files would bury the commands. */
static void answer_for_command(Buffer *answer, const Position *position, const char *typed) {
    Commands commands = commands_all(answer->arena);
    buffer_add(answer, *typed && !position->wants_help ? "files\n" : "nothing\n");
    FOR_EACH (command, commands)
        offer(answer, (*command)->name, (*command)->summary);
}

const char *candidates_after(Arena *arena, StrList words) {
    const char *typed = words.count ? words.items[--words.count] : "";
    Position position = position_after(words);
    const Command *command = position.command;
    bool is_option = typed[0] == '-' && !position.only_operands;
    Buffer answer = {arena};
    if (position.other_program)
        buffer_format(&answer, "command %zu\n", position.other_program);
    else if (position.awaited != OPTION_COUNT)
        answer_for_value(&answer, command, position.awaited);
    else if (is_option && strchr(typed, '='))
        answer_for_value(&answer, command,
                         option_named(str_slice(arena, typed, strcspn(typed, "="))));
    else if (is_option)
        answer_for_option(&answer, &position);
    else if (position.may_name_command)
        answer_for_command(&answer, &position, typed);
    else if (position.wants_help || position.operands >= command->most_operands)
        answer_for_usage(&answer, NULL);
    else if (command->runs_operands)
        buffer_format(&answer, "command %zu\n", words.count + 1);
    else
        answer_for_usage(&answer, command->operands);
    return buffer_text(&answer);
}
