/* Whether a project brings the CUDA libraries that a framework loads, and which cuDNN. */
#include "knowledge/planning.h"
#include "project/stating.h"
#include "recipe/shell.h"

static const Row *form_of(Knowledge *knowledge, const Build *build, StrList channels) {
    Table table = knowledge_table(knowledge, "installs.tsv");
    FOR_EACH (row, table) {
        if (!str_equal(row_text(row, "package"), build->package) ||
            !range_holds(row_text(row, "version"), build->last))
            continue;
        FOR_EACH (channel, channels)
            if (matches_any(*channel, row_text(row, "channels")))
                return row;
    }
    return NULL;
}

static const Listed *holder_of(const Stating *stating, const char *file_name, const Build *build,
                               bool conda) {
    LibraryKind kind = library_kind(stating->knowledge, file_name);
    return listed_find(stating->selection.packages,
                       conda ? kind.conda : library_wheel(stating->arena, kind, build->cuda),
                       conda);
}

static void state_numpy(Stating *stating, const Listed *listed, const Build *build,
                        Component *component) {
    Arena *arena = stating->arena;
    const Row *form = form_of(stating->knowledge, build, str_words(arena, "pypi index", " "));
    if (!str_contains(row_text(form, "also"), "numpy<2"))
        return;
    component->numpy = (VersionFact){version_of(1, -1, -1), "the table of releases"};
    const Listed *numpy = listed_find(stating->selection.packages, "numpy", false);
    numpy = numpy ? numpy : listed_find(stating->selection.packages, "numpy", true);
    bool open = !numpy || (!listed_release(arena, numpy) && listed_allows(arena, numpy, "2.99"));
    if (open && !stating->locked && !version_below(stating->python, version_of(3, 9, -1)))
        stating_doubt(stating, listed, "numpy", "takes a %s that needs numpy<2; add that",
                      component->name);
}

/* The newest that a requirement allows; unknown where it allows any. */
static Version newest_allowed(Arena *arena, const Listed *listed, int major) {
    enum { HIGHEST_MINOR = 99 };
    const char *release = listed ? listed_release(arena, listed) : NULL;
    Specifier specifier = specifier_read(arena, listed ? listed->specifier : NULL);
    int minor = HIGHEST_MINOR;
    if (release)
        return version_prefix(version_parse(release), 3);
    while (minor > 0 && specifier_series(arena, specifier, version_of(major, minor, -1)) == NO)
        minor--;
    return minor < HIGHEST_MINOR ? version_of(major, minor, -1) : (Version){0};
}

/* Where nothing else does, the pin of the primary framework decides for all. */
static Version pinned_by_primary(const Stating *stating, const Component *component) {
    const Component *primary =
        target_component(stating->target, primary_framework(stating->knowledge));
    return primary && !primary->from_conda &&
                   primary->cuda.value.part[0] == component->cuda.value.part[0]
               ? primary->cudnn.value
               : (Version){0};
}

static void state_cudnn(Stating *stating, const Listed *listed, const Build *build,
                        Component *component, bool open) {
    Arena *arena = stating->arena;
    const Listed *holder = holder_of(stating, "libcudnn.so", build, listed->conda);
    if (!version_known(build->cudnn) || (!holder && !open))
        return;
    Version version = newest_allowed(arena, holder, build->cudnn.part[0]);
    if (!version_known(version))
        version = open ? pinned_by_primary(stating, component) : build->cudnn;
    const char *name = str_format(arena, "libcudnn.so.%d", build->cudnn.part[0]);
    VEC_PUSH(arena, component->libraries,
             (Library){name, listed_source(holder ? holder : listed), .need = NEED_FOR_GPU,
                       .needed_by = component->name, .kind = library_kind(stating->knowledge, name),
                       .version = version});
    if (holder)
        VEC_PUSH(arena, stating->understood, holder->name);
}

static bool asks_for_libraries(const Listed *listed, const Row *form) {
    bool by_extra = str_contains(row_text(form, "requirement"), "[");
    FOR_EACH (extra, listed->extras)
        if (matches_any(*extra, "*cuda* ctk") && !str_contains(*extra, "local"))
            return by_extra;
    return !by_extra && !str_contains(row_text(form, "also"), "nvidia-");
}

static bool lock_has_libraries(Stating *stating, const Build *build, const Component *component) {
    const Traits *traits = component_traits(stating->knowledge, component);
    const Listed *runtime = holder_of(stating, "libcudart.so", build, false);
    if (runtime && traits->value[TRAIT_CUDA_MINOR] &&
        !version_agrees(version_parse(runtime->release), build->cuda))
        stating_doubt(stating, runtime, component->name,
                      "has another CUDA than the %s that the tables give for it", build->cuda.text);
    return holder_of(stating, "libcublas.so", build, false) &&
           (!version_known(build->cudnn) || holder_of(stating, "libcudnn.so", build, false));
}

void state_libraries(Stating *stating, const Listed *listed, const Build *build,
                     Component *component) {
    const Row *form = form_of(stating->knowledge, build, build->channels);
    const char *way = row_text(form, "libraries");
    state_numpy(stating, listed, build, component);
    if (str_equal(way, "bundled"))
        return;
    bool brought = matches_any(way, "pinned open") &&
                   (stating->locked ? lock_has_libraries(stating, build, component)
                                    : asks_for_libraries(listed, form));
    if (brought)
        state_cudnn(stating, listed, build, component, str_equal(way, "open"));
    else
        stating_doubt(stating, listed, str_format(stating->arena, "CUDA for %s", component->name),
                      "does not bring it, so the machine must have a fitting toolkit");
}
