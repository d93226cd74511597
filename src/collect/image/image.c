/* An image, as it would be once started with `docker run --gpus` or `apptainer exec --nv`. */
#include "collect/image/image.h"

#include "base/path.h"
#include "collect/packages/components.h"
#include "collect/program.h"
#include "collect/python/python.h"
#include "collect/python/settings.h"

#include <string.h>

static Variables apptainer_variables(Collector *collector, Variables variables, Variables outside) {
    static const char *const passed[] = {"CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER"};
    for (size_t i = 0; i < ARRAY_COUNT(passed); i++)
        variables = variables_with(collector->arena, variables, passed[i],
                                   variables_get(outside, passed[i]));
    return image_read_scripts(collector, variables);
}

/* `user` is NAME or UID, perhaps with a group after a colon; NULL is root. */
static const char *home_of(Collector *collector, const char *user) {
    enum { NAME, UID = 2, HOME = 5, MOST_USERS = 4096 };
    Arena *arena = collector->arena;
    if (!user)
        return "/root";
    user = str_slice(arena, user, strcspn(user, ":"));
    StrList lines = str_words(arena, tree_text(collector->tree, "/etc/passwd"), "\n");
    for (size_t i = 0; i < lines.count && i < MOST_USERS; i++) {
        StrList fields = str_split(arena, lines.items[i], ":");
        if (fields.count > HOME &&
            (str_equal(fields.items[NAME], user) || str_equal(fields.items[UID], user)))
            return fields.items[HOME];
    }
    return str_equal(user, "root") || str_equal(user, "0") ? "/root" : "/";
}

Variables image_describe(Collector *collector, const Pack *pack, const char *path,
                         Variables outside, Image *image) {
    Arena *arena = collector->arena;
    bool apptainer =
        pack->kind == PACK_SIF ||
        (pack->kind != PACK_OCI && tree_is_directory(collector->tree, "/.singularity.d"));
    *image = (Image){apptainer ? IMAGE_APPTAINER : IMAGE_DOCKER, path};
    Variables variables = pack->variables;
    if (!variables_get(variables, "PATH"))
        variables = variables_with(arena, variables, "PATH",
                                   "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin");
    if (pack->has_others)
        gaps_put(arena, collector->unchecked,
                 (Gap){str_format(arena, "the other images in %s", path),
                       "only the first for this processor is read", pack->has_rivals ? YES : NO});
    if (apptainer)
        return apptainer_variables(collector, variables, outside);
    tree_expect_ldconfig(collector->tree);
    if (pack->kind != PACK_OCI)
        gaps_add_aside(arena, collector->unchecked, "the image's variables",
                       "a bare root file system does not record them");
    const char *off = variables_get(variables, "NVIDIA_DISABLE_REQUIRE");
    bool disabled = off && (*off == '1' || to_lower(*off) == 't');
    FOR_EACH (setting, variables)
        if (!disabled && str_starts(*setting, "NVIDIA_REQUIRE_") &&
            !str_starts(*setting, "NVIDIA_REQUIRE_JETPACK") && image->requirements.count < 64)
            VEC_PUSH(arena, image->requirements, *setting);
    return variables_get(variables, "HOME")
               ? variables
               : variables_with(arena, variables, "HOME", home_of(collector, pack->user));
}

static bool has_component(Collector *collector, const char *interpreter) {
    Collector quiet = *collector;
    quiet.unchecked = &(Gaps){0};
    Target target = {0};
    python_describe(&quiet, interpreter, &target.python);
    TraitRows rows = packages_with_trait(collector->knowledge, TRAIT_FRAMEWORK);
    FOR_EACH (row, rows)
        if (python_find_module(&quiet, &target.python, row->traits->value[TRAIT_FRAMEWORK]))
            return true;
    collect_components(&quiet, &(Host){0}, &target);
    return target.components.count > 0;
}

/* The interpreters that have a component, one for each prefix; `first`, which may be NULL, leads.
 */
static StrList environments(Collector *collector, const char *first) {
    static const char patterns[] = "/* /opt/* /usr/local /usr/local/envs/* /*/envs/* /opt/*/envs/* "
                                   "/*/.venv /*/venv /*/.pixi/envs/* /root/* /root/*/envs/* "
                                   "/home/*/* /home/*/*/envs/*";
    Arena *arena = collector->arena;
    StrList found = {0}, seen = {0}, candidates = {0}, places = str_words(arena, patterns, " ");
    VEC_PUSH(arena, candidates, first);
    FOR_EACH (place, places) {
        StrList folders = tree_glob(collector->tree, str_format(arena, "%s/bin", *place));
        FOR_EACH (folder, folders)
            VEC_PUSH(arena, candidates, python_in_folder(collector, path_parent(arena, *folder)));
    }
    FOR_EACH (interpreter, candidates) {
        const char *folder =
            *interpreter ? tree_real_path(collector->tree, path_parent(arena, *interpreter)) : NULL;
        if (!folder || strlist_contains(seen, folder))
            continue;
        VEC_PUSH(arena, seen, folder);
        if (has_component(collector, *interpreter))
            VEC_PUSH(arena, found, *interpreter);
    }
    return found;
}

static const char *named_environment(Collector *collector, const char *name) {
    Arena *arena = collector->arena;
    const char *path = tree_absolute(collector->tree, name);
    if (tree_exists(collector->tree, path))
        return tree_is_directory(collector->tree, path) ? python_in_folder(collector, path)
                                                        : python_of_file(collector, path);
    if (strchr(name, '/'))
        return NULL;
    StrList known = environments(collector, python_active(collector));
    FOR_EACH (interpreter, known)
        if (str_equal(path_name(path_parent(arena, path_parent(arena, *interpreter))), name))
            return *interpreter;
    path = tree_find_program(collector->tree, variables_get(collector->variables, "PATH"), name);
    return path ? python_of_file(collector, path) : NULL;
}

static void collect_cuda_libraries(Collector *collector, const Host *host, Target *target) {
    static const char usual[] =
        "/usr/local/cuda/lib64 /usr/local/cuda-*/lib64 /usr/lib/*-linux-gnu "
        "/usr/lib64 /usr/local/lib /usr/lib /opt/*/lib64 /opt/*/lib "
        "/opt/*/envs/*/lib /*/lib";
    Arena *arena = collector->arena;
    StrList folders = str_words(arena, variables_get(collector->variables, "LD_LIBRARY_PATH"), ":");
    StrList patterns = str_words(arena, usual, " ");
    FOR_EACH (pattern, patterns) {
        StrList matches = tree_glob(collector->tree, *pattern);
        FOR_EACH (folder, matches)
            strlist_add_unique(arena, &folders, *folder);
    }
    target->path = "/";
    Component component = {.name = "the image", .path = "/"};
    if (collect_libraries_in(collector, host, folders, component, target))
        return;
    gaps_add(arena, collector->unchecked, "frameworks",
             "the image has no framework and no CUDA library in the usual places; --python names "
             "an environment elsewhere");
    collect_bare_driver(collector, host, target);
}

/* NVIDIA's Debian packages state their CUDA in their version: 7.6.5.32-1+cuda10.1. */
static void read_debian_packages(Collector *collector, Target *target) {
    static const char status[] = "/var/lib/dpkg/status";
    Arena *arena = collector->arena;
    const char *text = tree_text(collector->tree, status);
    for (const char *next; text; text = next) {
        next = str_after(text, "\n\n");
        if (!str_starts(text, "Package: libcu") && !str_starts(text, "Package: libnccl") &&
            !str_starts(text, "Package: cuda-"))
            continue;
        const char *record = next ? str_slice(arena, text, (size_t)(next - text)) : text;
        Package package = {str_field(arena, record, "Package", ':'),
                           str_field(arena, record, "Version", ':'), "/var/lib/dpkg", status};
        if (!package.release || !str_ends(str_field(arena, record, "Status", ':'), " installed") ||
            str_starts(package.name, "libcurl") || str_starts(package.name, "libcups"))
            continue;
        package.cuda = version_prefix(version_parse(str_after(package.release, "+cuda")), 2);
        VEC_PUSH(arena, target->packages, package);
        FOR_EACH (component, target->components)
            FOR_EACH (library, component->libraries)
                if (!version_known(library->cuda) && str_starts(library->real_path, "/usr/lib/") &&
                    str_equal(package.name, str_replace(arena, library->name, ".so.", "")))
                    library->cuda = package.cuda;
    }
}

/* The container toolkit puts the host's libcuda into the system's folder and first in the loader's
 * cache; --nv puts it last in LD_LIBRARY_PATH. Only what the loader tries earlier can hide it. */
static bool hides_injected_driver(const Image *image, const Library *library) {
    if (!library->variable && library->route != ROUTE_RPATH &&
        !(image->kind == IMAGE_DOCKER && library->route == ROUTE_RUNPATH))
        return false;
    return image->kind == IMAGE_APPTAINER ||
           !(str_matches(library->path, "/usr/lib/*-linux-gnu/libcuda.so.1") ||
             str_equal(library->path, "/usr/lib64/libcuda.so.1"));
}

/* The toolkit prefers the image's cuda-compat where that is newer than the host's driver and
 * accepts it. */
static void add_compat(Collector *collector, const Host *host, Target *target,
                       Libraries *libraries) {
    StrList found = tree_glob(collector->tree, "/usr/local/cuda/compat/libcuda.so.*");
    Version driver = host->driver.version.value;
    if (!found.count || host->platform.wsl || host->platform.jetson)
        return;
    Component any = {.name = "the CUDA runtime"};
    Stack stack = stack_start(collector, host, target, &any, NULL);
    Library compat =
        stack_library(&stack, stack_open(&stack, found.items[0], NULL, NEED_FOR_GPU), NEED_FOR_GPU);
    compat.route = ROUTE_MOUNTED;
    compat.via = "the container toolkit";
    bool accepted = !compat.compat_branches.count, geforce = false;
    FOR_EACH (branch, compat.compat_branches)
        accepted |= *branch == driver.part[0];
    FOR_EACH (gpu, host->gpus)
        geforce |= gpu->gpu_class == CLASS_GEFORCE;
    if (compat.flavour != FLAVOUR_COMPAT || !accepted ||
        !version_below(version_prefix(driver, 1), compat.version))
        return;
    if (geforce)
        gaps_add(collector->arena, collector->unchecked, "the image's cuda-compat",
                 "it cannot work on a GeForce, and some releases of the container toolkit load it "
                 "all the same (error 804)");
    else
        VEC_PUSH(collector->arena, *libraries, compat);
}

static void inject_driver(Collector *collector, const Host *host, Target *target,
                          Libraries *libraries) {
    Libraries kept = {0};
    bool has_own = false;
    FOR_EACH (library, *libraries) {
        if (library->kind.role == ROLE_DRIVER && !hides_injected_driver(&target->image, library))
            continue;
        has_own |= str_equal(library->kind.id, "cuda-driver");
        VEC_PUSH(collector->arena, kept, *library);
    }
    if (!has_own && target->image.kind == IMAGE_DOCKER)
        add_compat(collector, host, target, &kept);
    *libraries = kept;
}

const char *collect_image(Collector *collector, const Image *image, const char *python,
                          const char *started, Facts *facts) {
    Arena *arena = collector->arena;
    const Host *host = &facts->host;
    const char *usual = started ? started : python_active(collector);
    Target *target = &facts->target;
    const char *interpreter = python ? named_environment(collector, python) : NULL;
    StrList others = interpreter ? (StrList){0} : environments(collector, usual);
    if (python && !interpreter)
        return str_format(arena, "%s has no Python environment %s%s%s", image->path, python,
                          others.count ? "; frameworks are in " : "", str_enumerate(arena, others));
    if (others.count)
        interpreter = others.items[0];
    /* Of several that nothing points to, the first is only a guess. */
    Truth guessed = str_equal(interpreter, usual) ? NO : YES;
    for (size_t i = 1; i < others.count; i++)
        gaps_put(arena, collector->unchecked,
                 (Gap){others.items[i], "it is another environment of the image; --python picks it",
                       guessed});
    if (started && !python && guessed == YES)
        gaps_add(arena, collector->unchecked, str_format(arena, "what %s runs", started),
                 "the image starts that Python, which has no GPU package");
    const char *error = interpreter ? collect_target(collector, interpreter, host, target) : NULL;
    if (!interpreter) {
        collect_cuda_libraries(collector, host, target);
        state_unmodelled_settings(collector, target);
    }
    target->image = *image;
    read_debian_packages(collector, target);
    FOR_EACH (component, target->components)
        if (!component->host)
            inject_driver(collector, host, target, &component->libraries);
    if (!target->components.count)
        inject_driver(collector, host, target, &target->bare);
    collect_toolchain(collector, target, &facts->toolchain);
    facts->toolchain.links_libcuda = (Flag){0}; /* it comes with the driver */
    return error;
}
