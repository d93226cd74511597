#include "facts/dependencies.h"

#include "base/map.h"

typedef struct {
    const Package *package;
    Component *component;
    const char *required_by;
    bool reached, needed;
} Node;

typedef struct {
    Arena *arena;
    Knowledge *knowledge;
    Map by_name;
    VEC(Node *) nodes;
} Graph;

static Node *node_of(Graph *graph, const char *name) {
    Node *node = map_get(&graph->by_name, name);
    if (!node) {
        node = ARENA_NEW(graph->arena, Node);
        map_set(graph->arena, &graph->by_name, name, node);
        VEC_PUSH(graph->arena, graph->nodes, node);
    }
    return node;
}

static const char *package_of(const Component *component) {
    return component->package ? component->package : component->name;
}

static Graph graph_of(Arena *arena, Knowledge *knowledge, const Target *target) {
    Graph graph = {arena, knowledge};
    FOR_EACH (package, target->packages) {
        Node *node = node_of(&graph, package->name);
        node->package = node->package ? node->package : package;
    }
    FOR_EACH (component, target->components) {
        Node *node = node_of(&graph, package_of(component));
        node->component = component;
        /* Whoever requires onnxruntime is served by onnxruntime-gpu. */
        if (!map_get(&graph.by_name, component->name))
            map_set(arena, &graph.by_name, component->name, node);
    }
    return graph;
}

typedef VEC(Node *) Nodes;

static Nodes requirements_of(const Graph *graph, const Node *node) {
    Nodes required = {0};
    Node *host = node->component && node->component->host
                     ? map_get(&graph->by_name, node->component->host)
                     : NULL;
    if (host)
        VEC_PUSH(graph->arena, required, host);
    for (size_t i = 0; node->package && i < node->package->requirements.count; i++) {
        const Requirement *requirement = &node->package->requirements.items[i];
        Node *other = requirement->optional ? NULL : map_get(&graph->by_name, requirement->name);
        if (other && other != node)
            VEC_PUSH(graph->arena, required, other);
    }
    return required;
}

static bool has_gpu_code(const Node *node) {
    return node->component && (!node->component->discovered || component_has_code(node->component));
}

static bool has_gpu_otherwise(const Node *node, Nodes required) {
    bool has = has_gpu_code(node);
    FOR_EACH (other, required) {
        const Component *part = (*other)->component;
        has |= part && !part->discovered && part->has_cuda.state == YES;
    }
    return has;
}

/* A package that has GPU code, or a framework to run on, requires further GPU packages for single
 * features. One that has neither reaches the GPU only through them. So does one whose kernels are
 * published beside it, as foo-kernels is for foo. */
static bool is_vital(const Graph *graph, const Node *node, const Node *required) {
    const Component *part = required->component;
    if (!part)
        return false;
    return !part->discovered || component_traits(graph->knowledge, part)->value[TRAIT_STARTS] ||
           (node->package && !has_gpu_code(node) &&
            str_starts(package_of(part), str_format(graph->arena, "%s-", node->package->name)));
}

static void spread(const Graph *graph, Node *root) {
    Nodes queue = {0};
    root->reached = root->needed = true;
    VEC_PUSH(graph->arena, queue, root);
    for (size_t i = 0; i < queue.count; i++) {
        const Node *node = queue.items[i];
        Nodes required = requirements_of(graph, node);
        bool needs_all = !has_gpu_otherwise(node, required);
        FOR_EACH (each, required) {
            Node *other = *each;
            bool needed = node->needed && (needs_all || is_vital(graph, node, other));
            if (other->needed || (other->reached && !needed))
                continue;
            other->reached = true;
            other->needed = needed;
            VEC_PUSH(graph->arena, queue, other);
        }
    }
}

static void name_requirers(const Graph *graph) {
    FOR_EACH (node, graph->nodes) {
        Nodes required = requirements_of(graph, *node);
        FOR_EACH (other, required)
            if (!(*other)->required_by && (*node)->package)
                (*other)->required_by = (*node)->package->name;
    }
}

void target_weigh(Arena *arena, Knowledge *knowledge, Target *target) {
    Graph graph = graph_of(arena, knowledge, target);
    name_requirers(&graph);
    FOR_EACH (node, graph.nodes)
        if (!(*node)->required_by)
            spread(&graph, *node);
    /* What is left requires itself in a circle, and any of it may have been asked for. */
    FOR_EACH (node, graph.nodes)
        if (!(*node)->reached && (*node)->component)
            spread(&graph, *node);
    FOR_EACH (node, graph.nodes) {
        Component *component = (*node)->component;
        if (!component)
            continue;
        component->required_by = (*node)->required_by;
        component->dispensable = component->discovered && !(*node)->needed;
    }
}

StrList target_closure(Arena *arena, Knowledge *knowledge, const Target *target, const char *name) {
    Graph graph = graph_of(arena, knowledge, target);
    StrList names = {0};
    Nodes queue = {0};
    Node *root = map_get(&graph.by_name, name);
    if (root)
        VEC_PUSH(arena, queue, root);
    const char *whole = package_traits(knowledge, name, NULL)->value[TRAIT_PART_OF];
    if (root && whole && map_get(&graph.by_name, whole))
        VEC_PUSH(arena, queue, map_get(&graph.by_name, whole));
    for (size_t i = 0; i < queue.count; i++) {
        Node *node = queue.items[i];
        if (node->reached)
            continue;
        node->reached = true;
        VEC_PUSH(arena, names, node->package ? node->package->name : package_of(node->component));
        Nodes required = requirements_of(&graph, node);
        FOR_EACH (other, required)
            VEC_PUSH(arena, queue, *other);
    }
    return names;
}

/* A framework's plugins, its rivals, numpy and NVIDIA's wheels serve it without being required. */
static bool serves(Knowledge *knowledge, const Target *target, const Package *package) {
    const Traits *traits = package_traits(knowledge, package->name, package->release);
    return str_equal(package->name, "numpy") || package_is_library(knowledge, package->name) ||
           target_component(target, traits->value[TRAIT_PART_OF]) ||
           target_component(target, traits->value[TRAIT_FRAMEWORK]);
}

bool target_narrow(Arena *arena, Knowledge *knowledge, Target *target, const char *name) {
    StrList kept = target_closure(arena, knowledge, target, name);
    if (!kept.count)
        return false;
    Target whole = *target;
    target->components = (Components){0};
    target->packages = (Packages){0};
    FOR_EACH (component, whole.components)
        if (strlist_contains(kept, package_of(component)))
            VEC_PUSH(arena, target->components, *component);
    FOR_EACH (package, whole.packages)
        if (strlist_contains(kept, package->name) || serves(knowledge, target, package))
            VEC_PUSH(arena, target->packages, *package);
    target_weigh(arena, knowledge, target);
    return true;
}
