#include "cli/help.h"

#include "cli/commands.h"

static const char *with_operands(Arena *arena, const char *lead, const Command *command) {
    return str_trim(arena, str_format(arena, "%s %s", lead, command->operands));
}

const char *help_synopsis(Arena *arena, const Command *command) {
    return with_operands(arena, str_format(arena, "whycuda %s [OPTION]...", command->name),
                         command);
}

const char *help_option_label(Arena *arena, OptionId id, const Command *command) {
    const Option *option = option_of(id);
    const char *value = command ? command_option_value(command, id) : option->value;
    Buffer label = {arena};
    if (option->short_name)
        buffer_format(&label, "%s, ", option->short_name);
    buffer_add(&label, option->name);
    if (value)
        buffer_format(&label, " %s", value);
    return buffer_text(&label);
}

const char *help_exit_statuses(Arena *arena, const Command *command) {
    static const char trouble[] = "2 for wrong usage, or input or output that fails; otherwise 0.";
    if (command->runs_operands)
        return "the command's; 126 if it cannot be started, 127 if it is not found, 2 for wrong "
               "usage.";
    return command->fails_when ? str_format(arena, "1 if %s; %s", command->fails_when, trouble)
                               : trouble;
}

static void add_section(Page *page, const char *title, PageRows rows) {
    page_break(page);
    page_paragraph(page, 0, STYLE_STRONG, title, NULL);
    page_table(page, 2, rows);
}

static void add_options(Page *page, const char *title, const Command *command, OptionSet more) {
    Arena *arena = page_arena(page);
    PageRows rows = {0};
    for (OptionId id = 0; id < OPTION_COUNT; id++) {
        if (!command_takes(command, id) && !option_is_in(more, id))
            continue;
        /* A command's formats are too many for the first column. */
        const char *help = id == OPTION_FORMAT
                               ? str_format(arena, "%s (default: text)", command_formats(command))
                               : option_of(id)->help;
        page_row(page, &rows, help_option_label(arena, id, NULL), help, NULL);
    }
    add_section(page, title, rows);
}

static void add_examples_title(Page *page) {
    page_break(page);
    page_paragraph(page, 0, STYLE_STRONG, "Examples:", NULL);
}

static void add_example(Page *page, const Example *example) {
    page_command(page, 2, example->command);
    page_paragraph(page, 6, STYLE_PLAIN, NULL, example->purpose);
}

static void add_exit_statuses(Page *page, const Command *command) {
    page_break(page);
    page_paragraph(page, 0, STYLE_STRONG,
                   "Exit status:", help_exit_statuses(page_arena(page), command));
}

void help_overview(Page *page) {
    Arena *arena = page_arena(page);
    Commands commands = commands_all(arena);
    const Command *usual = &check_command;
    page_paragraph(page, 0, STYLE_PLAIN, NULL, HELP_PURPOSE);
    page_break(page);
    page_paragraph(page, 0, STYLE_STRONG, "Usage:", HELP_SYNOPSIS);
    PageRows rows = {0};
    FOR_EACH (command, commands)
        page_row(page, &rows, with_operands(arena, (*command)->name, *command), (*command)->summary,
                 *command == usual ? "(the default)" : NULL);
    add_section(page, "Commands:", rows);
    add_options(page, str_format(arena, "Options of %s:", usual->name), usual, OPTION_BIT(VERSION));
    add_examples_title(page);
    FOR_EACH (command, commands)
        add_example(page, (*command)->examples);
    add_exit_statuses(page, usual);
    page_paragraph(page, 0, STYLE_PLAIN, NULL, "`whycuda COMMAND --help` says more about each.");
}

void help_command(Page *page, const Command *command) {
    page_paragraph(page, 0, STYLE_STRONG, "Usage:", help_synopsis(page_arena(page), command));
    page_break(page);
    page_paragraph(page, 0, STYLE_PLAIN, NULL, command->description);
    add_options(page, "Options:", command, 0);
    add_examples_title(page);
    for (const Example *example = command->examples; example->command; example++)
        add_example(page, example);
    add_exit_statuses(page, command);
}
