/* A client's side of the Model Context Protocol, through to the tools' answers. */
#include "harness.h"
#include "mcp/stream.h"

static int expect_reply(void *sample, const char *line) {
    (void)sample;
    EXPECT(str_count(line, '\n') == 1 && str_ends(line, "\n"));
    expect_json(line);
    return 0;
}

void fuzz_mcp(Arena *arena, Sample sample) {
    (void)arena;
    McpServer server = {{.root = "empty", .probe.reach = PROBE_NOTHING, .refuse_paths = true}};
    EXPECT(mcp_serve(&server, (McpStream){sample_read, expect_reply, &sample}) == 0);
}
