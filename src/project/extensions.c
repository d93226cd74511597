/* The packages of a project that are built against the primary framework, with GPU code of their
 * own. */
#include "knowledge/extensions.h"
#include "project/stating.h"

/* Of a package that picks its binary by the framework's CUDA, the row for that one. */
static const Extension *row_for(Knowledge *knowledge, const Extension *first, Version cuda) {
    Extensions all = extensions_of(knowledge, first->package);
    if (!package_traits(knowledge, first->package, first->release)->value[TRAIT_PICK])
        return first;
    FOR_EACH (row, all)
        FOR_EACH (each, row->cudas)
            if (str_equal(row->release, first->release) && version_agrees(*each, cuda))
                return row;
    return NULL;
}

static Component component_of(const Stating *stating, const Listed *listed, const Extension *row,
                              const Component *host) {
    Arena *arena = stating->arena;
    const char *source = listed_source(listed);
    const Traits *traits = package_traits(stating->knowledge, listed->name, row->release);
    Version cuda = row->cudas.count == 1 ? row->cudas.items[0] : host->cuda.value;
    Component component = {listed->name,
                           .is_package = true,
                           .package = listed->name,
                           .release = row->release,
                           .version = {version_parse(row->release), source},
                           .has_cuda = flag_of(true, source),
                           .cuda = {cuda, source},
                           .discovered = true,
                           .host = host->name,
                           .required_by = requirer_of(stating, listed->name)};
    component.dispensable = component.required_by && !traits->value[TRAIT_STARTS];
    Library code = {listed->name, .own = true, .coverage = COVER_MOST, .code.bytes = 1,
                    .code_source = "the table of extensions"};
    VEC_PUSH(arena, code.code.groups, (CodeGroup){row->archs, 1});
    if (row->archs.count)
        VEC_PUSH(arena, component.libraries, code);
    return component;
}

static void state_doubts(Stating *stating, const Listed *listed, const Extension *row,
                         const Component *host) {
    const char *lacking = extension_index_needs(stating->knowledge, row);
    if (row->from_source)
        stating_doubt(stating, listed, listed->name,
                      "has it compiled, or fetched, as it is installed");
    else if (row->cudas.count == 1 && row->cudas.items->part[0] != host->cuda.value.part[0])
        stating_doubt(stating, listed, listed->name,
                      "takes a build for CUDA %s, beside a %s for %s", row->cudas.items->text,
                      host->name, host->cuda.value.text);
    else if (lacking)
        stating_doubt(stating, listed, listed->name, "takes a release that needs %s", lacking);
    else if (!stating->locked && row->pins.count)
        stating_doubt(stating, listed, listed->name,
                      "brings further GPU packages with it, which only a lock tells of");
    else
        confirm_wheel(stating, listed);
}

/* A lock does not say which releases a package accepts. */
static void state_requirement(Stating *stating, const Listed *listed, const Extension *row,
                              const Component *host) {
    Package package = {listed->name, row->release, "the project", listed_source(listed)};
    VEC_PUSH(stating->arena, package.requirements, (Requirement){host->name, row->needs});
    VEC_PUSH(stating->arena, stating->target->packages, package);
}

static void state_extension(Stating *stating, const Listed *listed, const Component *host) {
    Knowledge *knowledge = stating->knowledge;
    const char *release = listed_release(stating->arena, listed);
    const Extension *first = release ? extension_release(knowledge, listed->name, release) : NULL;
    const Extension *row = first ? row_for(knowledge, first, host->cuda.value) : NULL;
    if (!row || listed->doubtful || !is_from_pypi(stating, listed))
        return;
    VEC_PUSH(stating->arena, stating->understood, listed->name);
    state_doubts(stating, listed, row, host);
    bool misfits =
        !row->from_source && !extension_accepts(stating->arena, row, host->version.value);
    if (misfits)
        state_requirement(stating, listed, row, host);
    if (row->archs.count || row->cudas.count || misfits)
        VEC_PUSH(stating->arena, stating->target->components,
                 component_of(stating, listed, row, host));
}

void state_extensions(Stating *stating) {
    const Component *found =
        target_component(stating->target, primary_framework(stating->knowledge));
    if (!found || found->has_cuda.state != YES)
        return;
    Component host = *found;
    FOR_EACH (listed, stating->selection.packages)
        if (!listed->limits && is_extension(stating->knowledge, listed->name))
            state_extension(stating, listed, &host);
}
