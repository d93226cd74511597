#include "cli/commands.h"
#include "engine/machine.h"
#include "mcp/stream.h"
#include "os/input.h"

#include <string.h>

static int write_reply(void *input, const char *line) {
    (void)input;
    return os_write(STREAM_OUTPUT, line);
}

static ExitStatus run_mcp(const Invocation *invocation) {
    Arena *arena = invocation->arena;
    MachineChoice choice = invocation_machine(invocation);
    /* A slip in the options is told to whoever set them, not to the assistant at every call. */
    Machine machine;
    const char *problem = machine_open(arena, knowledge_create(arena), &choice, &machine);
    if (problem)
        return invocation_fail(invocation, "%s", problem);

    McpServer server = {{choice.root, choice.data, invocation_probe(invocation)}};
    server.settings.probe.progress = NULL;
    Input input;
    int error = os_input_open(NULL, &input);
    if (!error && input.terminal)
        os_write(STREAM_ERROR, "Waiting for an MCP client's messages. Ctrl-D ends it.\n");
    if (!error)
        error = mcp_serve(&server, (McpStream){os_input_read, write_reply, &input});
    return error ? invocation_fail(invocation, "cannot talk to the client: %s", strerror(error))
                 : EXIT_CLEAN;
}

static const Example examples[] = {
    {"whycuda mcp", "Give this to an assistant as the command of an MCP server."},
    {"whycuda mcp --no-probe", "Let it read files, but never call the driver."},
    {0},
};

const Command mcp_command = {
    .name = "mcp",
    .operands = "",
    .options = OPTION_BIT(ROOT) | OPTION_BIT(DATA) | PROBE_OPTIONS,
    .summary = "The same answers for coding assistants.",
    .description = "Offers check, explain, plan and inspect as tools, by the Model "
                   "Context Protocol over standard input and output, until the input ends. The "
                   "options hold for every call.",
    .examples = examples,
    .run = run_mcp,
};
