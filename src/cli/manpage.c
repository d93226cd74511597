/* The manual page, in man(7)'s macros, made from the tables that --help is made from. */
#include "cli/commands.h"
#include "cli/help.h"
#include "knowledge/manual.h"

#include <string.h>

/* Without these escapes, a pasted command would have typographic dashes and quotes. */
static const char *escaped(Arena *arena, const char *text) {
    static const char *const escapes[][2] = {{"\\", "\\e"},   {"-", "\\-"},   {"'", "\\(aq"},
                                             {"\"", "\\(dq"}, {"~", "\\(ti"}, {"^", "\\(ha"}};
    for (size_t i = 0; i < ARRAY_COUNT(escapes); i++)
        text = str_replace(arena, text, escapes[i][0], escapes[i][1]);
    return text;
}

/* What stands between backticks is set in bold. */
static void add_prose(Buffer *page, const char *prose) {
    enum { LINE = 72 };
    StrList pieces = str_split(page->arena, escaped(page->arena, prose), "`");
    Buffer marked = {page->arena};
    for (size_t i = 0; i < pieces.count; i++)
        buffer_format(&marked, i % 2 ? "\\fB%s\\fR" : "%s", pieces.items[i]);
    StrList words = str_words(page->arena, buffer_text(&marked), " ");
    size_t column = 0;
    for (size_t i = 0; i < words.count; i++) {
        const char *word = words.items[i];
        column += strlen(word) + 1;
        bool starts_line = column == strlen(word) + 1;
        bool ends_line = i + 1 == words.count || column + strlen(words.items[i + 1]) > LINE;
        buffer_format(page, "%s%s%c", starts_line && *word == '.' ? "\\&" : "", word,
                      ends_line ? '\n' : ' ');
        column = ends_line ? 0 : column;
    }
}

static void add_entry(Buffer *page, const char *term, const char *prose) {
    buffer_format(page, ".TP\n.B %s\n", escaped(page->arena, term));
    add_prose(page, prose);
}

static void add_command(Buffer *page, const Command *command) {
    Arena *arena = page->arena;
    buffer_format(page, ".SS %s\n", escaped(arena, help_synopsis(arena, command)));
    add_prose(page, command->description);
    StrList options = {0};
    for (OptionId id = 0; id < OPTION_COUNT; id++)
        if (option_is_in(command->options, id))
            VEC_PUSH(arena, options,
                     id == OPTION_FORMAT
                         ? str_format(arena, "`%s`", help_option_label(arena, id, command))
                         : str_format(arena, "`%s`", option_of(id)->name));
    if (options.count) {
        buffer_add(page, ".PP\n");
        add_prose(page, str_format(arena, "It takes %s.", str_enumerate(arena, options)));
    }
    for (const Example *example = command->examples; example->command; example++)
        add_entry(page, example->command, example->purpose);
}

static void add_surroundings(Buffer *page) {
    buffer_add(page, ".SH ENVIRONMENT\n");
    add_entry(page, "NO_COLOR", "Turns colour off, unless `--color always` is given.");
    add_entry(page, "WHYCUDA_PYTHON", "The interpreter to take as the active Python.");
    buffer_add(page, ".PP\n");
    add_prose(page,
              "`PATH`, `LD_LIBRARY_PATH`, `CUDA_VISIBLE_DEVICES` and the other variables that "
              "steer Python, the dynamic loader and CUDA are read as facts. So run whycuda "
              "in the shell or job where the program fails.");
    buffer_add(page, ".SH EXIT STATUS\n");
    const char *usual = help_exit_statuses(page->arena, &check_command);
    add_prose(page, usual);
    Commands commands = commands_all(page->arena);
    FOR_EACH (command, commands) {
        const char *own = help_exit_statuses(page->arena, *command);
        if (str_equal(own, usual) || (!(*command)->fails_when && !(*command)->runs_operands))
            continue;
        buffer_add(page, ".PP\n");
        add_prose(page, str_format(page->arena, "For `%s`: %s", (*command)->name, own));
    }
}

static ExitStatus run_manpage(const Invocation *invocation) {
    Arena *arena = invocation->arena;
    Knowledge *knowledge = knowledge_create(arena);
    Buffer page = {arena};
    buffer_format(&page, ".TH WHYCUDA 1 %s \"whycuda " WHYCUDA_VERSION "\" \"User Commands\"\n",
                  knowledge_date(knowledge));
    buffer_add(&page, ".nh\n.ad l\n.SH NAME\nwhycuda \\- say why CUDA does not work\n"
                      ".SH SYNOPSIS\n" HELP_SYNOPSIS "\n.SH DESCRIPTION\n");
    add_prose(&page, HELP_PURPOSE " Apart from `fix`, which asks first, it changes nothing on the "
                                  "machine and uses no network. Without COMMAND, it does `check`.");
    buffer_add(&page, ".SH COMMANDS\n");
    Commands commands = commands_all(arena);
    FOR_EACH (command, commands)
        add_command(&page, *command);
    buffer_add(&page, ".SH OPTIONS\n");
    for (OptionId id = 0; id < OPTION_COUNT; id++)
        add_entry(&page, help_option_label(arena, id, NULL), option_of(id)->help);
    buffer_add(&page, ".SH CAUSES\n");
    add_prose(&page, "A report names these in brackets. `whycuda causes ID` says more about each.");
    Manual manual = manual_read(knowledge);
    FOR_EACH (entry, manual)
        add_entry(&page, entry->id, entry->summary);
    add_surroundings(&page);
    buffer_add(&page, ".SH SEE ALSO\n.BR nvidia\\-smi (1),\n.BR ld.so (8)\n");
    return invocation_print(invocation, buffer_text(&page), EXIT_CLEAN);
}

static const Example examples[] = {
    {"whycuda manpage | man -l -", "Read the manual page without installing it."},
    {0},
};

const Command manpage_command = {
    .name = "manpage",
    .operands = "",
    .summary = "The manual page.",
    .description = "Prints the source of the manual page, whycuda.1.",
    .examples = examples,
    .run = run_manpage,
};
