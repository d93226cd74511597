#include "report/comparison.h"
#include "report/printable.h"

typedef void AddSamples(Buffer *out, const Group *group, const char *node);

/* One label that is not UTF-8, or a bare quote, would make the collector drop the whole file. The
 * format allows control characters, but it is printed to terminals too. */
static const char *quoted(Arena *arena, const char *text) {
    const char *shown = str_replace(arena, printable(arena, text), "\\", "\\\\");
    return str_format(arena, "\"%s\"", str_replace(arena, shown, "\"", "\\\""));
}

static void add_states(Buffer *out, const Group *group, const char *node) {
    for (Health health = 0; health < HEALTH_COUNT; health++)
        buffer_format(out, "whycuda_node_state{node=%s,state=\"%s\"} %d\n", node,
                      health_name(health), health == group->health);
}

static void add_oddness(Buffer *out, const Group *group, const char *node) {
    if (!group->problem)
        buffer_format(out, "whycuda_node_odd{node=%s} %d\n", node, group_is_odd(group));
}

static const char *stack_entry(Arena *arena, const Group *group, Headline headline) {
    FOR_EACH (entry, group->stack)
        if (entry->headline == headline)
            return quoted(arena, entry->text);
    return "\"\"";
}

static void add_stack(Buffer *out, const Group *group, const char *node) {
    Arena *arena = out->arena;
    if (!group->problem)
        buffer_format(out, "whycuda_node_info{node=%s,gpus=%s,driver=%s,kernel=%s} 1\n", node,
                      stack_entry(arena, group, HEADLINE_GPUS),
                      quoted(arena, group->diagnosis.facts.host.driver.version.value.text),
                      stack_entry(arena, group, HEADLINE_KERNEL));
}

/* A series may appear only once, so like findings are counted. */
static void add_findings(Buffer *out, const Group *group, const char *node) {
    Findings findings = group->diagnosis.findings;
    FOR_EACH (finding, findings) {
        size_t count = 0;
        bool first = true;
        FOR_EACH (other, findings) {
            bool like =
                (*other)->cause == (*finding)->cause && (*other)->severity == (*finding)->severity;
            count += like;
            first &= !like || other >= finding;
        }
        if (first)
            buffer_format(out, "whycuda_node_findings{node=%s,id=\"%s\",severity=\"%s\"} %zu\n",
                          node, cause_id((*finding)->cause), severity_name((*finding)->severity),
                          count);
    }
}

static void add_heading(Buffer *out, const char *name, const char *help) {
    buffer_format(out, "# HELP %s %s\n# TYPE %s gauge\n", name, help, name);
}

const char *prometheus_fleet(Arena *arena, const Fleet *fleet) {
    static const struct {
        const char *name, *help;
        AddSamples *add;
    } metrics[] = {
        {"whycuda_node_state", "1 for the state that the node is in.", add_states},
        {"whycuda_node_odd", "1 where the node's stack is not the usual one.", add_oddness},
        {"whycuda_node_info", "The node's GPUs, driver and kernel.", add_stack},
        {"whycuda_node_findings", "The node's findings, by cause and severity.", add_findings},
    };
    Buffer out = {arena};
    add_heading(&out, "whycuda_nodes", "The number of nodes in each state.");
    for (Health health = 0; health < HEALTH_COUNT; health++)
        buffer_format(&out, "whycuda_nodes{state=\"%s\"} %zu\n", health_name(health),
                      fleet->counts[health]);
    for (size_t i = 0; i < ARRAY_COUNT(metrics); i++) {
        add_heading(&out, metrics[i].name, metrics[i].help);
        FOR_EACH (group, fleet->groups)
            FOR_EACH (node, (*group)->nodes)
                metrics[i].add(&out, *group, quoted(arena, *node));
    }
    return buffer_text(&out);
}
