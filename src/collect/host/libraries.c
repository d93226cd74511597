/* The driver's own libraries. Stubs and forward-compatibility copies are passed over: whether a
 * program loads one of those is a fact about the target. */
#include "base/path.h"
#include "collect/host/parts.h"

static const char wsl_folder[] = "/usr/lib/wsl";

/* Where platforms put the driver, whether or not the loader has been told. */
static const char *const platform_folders[] = {
    "/usr/lib/wsl/lib",
    "/.singularity.d/libs",
    "/usr/local/nvidia/lib64",
    "/run/opengl-driver/lib",
    "/usr/lib/aarch64-linux-gnu/nvidia",
    "/usr/lib/aarch64-linux-gnu/tegra",
    "/usr/lib64-nvidia",
    "/run/nvidia/driver/usr/lib/x86_64-linux-gnu",
    "/run/nvidia/driver/usr/lib/aarch64-linux-gnu",
    "/run/nvidia/driver/usr/lib64",
    "/home/kubernetes/bin/nvidia/lib64",
    "/var/lib/nvidia/lib64",
};

typedef struct {
    const char *path, *real_path;
    const char *entry; /* of LD_LIBRARY_PATH */
    bool searched;
    Version version;
    const char *problem;
} Copy;

typedef VEC(Copy) Copies;

/* libcuda.so.535.54.03 has one; libcuda.so.1.1 does not. */
static Version release_in_name(const char *path) {
    Version version = version_parse(str_after(path_name(path), ".so."));
    return version.part[0] >= 100 ? version : (Version){0};
}

/* NVIDIA's own images keep it a folder deeper, in lib.real. */
static bool image_has_compat(Collector *collector, const char *name) {
    static const char *const patterns[] = {"/usr/local/cuda*/compat", "/usr/local/cuda*/compat/*"};
    for (size_t i = 0; i < ARRAY_COUNT(patterns); i++) {
        StrList folders = tree_glob(collector->tree, patterns[i]);
        FOR_EACH (folder, folders)
            if (tree_exists(collector->tree, path_join(collector->arena, *folder, name)))
                return true;
    }
    return false;
}

/* The fourth field of a mount is where it comes from, and the fifth is where it is. */
static bool is_mounted_from_compat(Collector *collector, const char *real_path) {
    Arena *arena = collector->arena;
    StrList mounts = str_words(arena, tree_text(collector->tree, "/proc/self/mountinfo"), "\n");
    FOR_EACH (mount, mounts) {
        StrList fields = str_words(arena, str_contains(*mount, real_path) ? *mount : NULL, " ");
        if (fields.count > 4 && str_equal(fields.items[4], real_path) &&
            library_is_in_compat_folder(arena, fields.items[3]))
            return true;
    }
    return false;
}

bool is_mounted_compat(Collector *collector, const Host *host, const char *real_path) {
    Version version = release_in_name(real_path);
    if (!host->platform.container || !str_starts(path_name(real_path), "libcuda.") ||
        version_compare(version, host->driver.version.value) == 0)
        return false;
    return image_has_compat(collector, path_name(real_path)) ||
           is_mounted_from_compat(collector, real_path);
}

/* False for a file that is not the driver's. Its bytes are searched only where its name gives no
 * release, since libcuda runs to 90 MB. */
static bool examine(Collector *collector, const Host *host, Copy *copy) {
    copy->real_path = tree_real_path(collector->tree, copy->path);
    if (!copy->real_path || library_is_in_compat_folder(collector->arena, copy->path) ||
        library_is_in_compat_folder(collector->arena, copy->real_path) ||
        str_contains(copy->real_path, "/stubs/"))
        return false;
    copy->version = release_in_name(copy->real_path);
    const Summary *summary = summaries_get(collector->summaries, copy->path, 0);
    if (summary->state != BINARY_OK) {
        /* A recorded tree has placeholders. */
        if (tree_is_host(collector->tree) && summary->state != BINARY_UNREADABLE)
            copy->problem = summary->problem ? summary->problem : "is not a library";
        return true;
    }
    if (!summary->is_64_bit)
        return false;
    if (version_known(copy->version) || path_within(copy->real_path, wsl_folder) ||
        host->platform.jetson || !str_starts(path_name(copy->path), "libcuda."))
        return true;
    summary = summaries_get(collector->summaries, copy->path, PART_IDENTITY);
    copy->version = release_in_name(
        str_format(collector->arena, "libcuda.so.%s", summary->identity.version.text));
    return !summary->identity.stub;
}

static void add_copy(Collector *collector, const Host *host, Copies *copies, Copy copy) {
    if (!examine(collector, host, &copy))
        return;
    /* An older one that the loader would take fails as any other driver's library does. */
    bool taken_older =
        str_ends(copy.path, ".so.1") && version_below(copy.version, host->driver.version.value);
    if (!taken_older && is_mounted_compat(collector, host, copy.real_path)) {
        copy.path = str_format(collector->arena, "%s/libcuda.so.%s",
                               path_parent(collector->arena, copy.real_path),
                               host->driver.version.value.text);
        if (!examine(collector, host, &copy))
            return;
    }
    FOR_EACH (known, *copies)
        if (str_equal(known->real_path, copy.real_path)) {
            known->entry = copy.searched && !copy.entry ? NULL : known->entry;
            return;
        }
    VEC_PUSH(collector->arena, *copies, copy);
}

/* In the loader's order, and then those that it would miss. */
static Copies find_copies(Collector *collector, const Host *host, Process *process,
                          const char *name) {
    Copies copies = {0};
    Places places = process_candidates(process, name, NULL);
    FOR_EACH (place, places) {
        const char *entry = place->route == ROUTE_LIBRARY_PATH ? place->entry : NULL;
        add_copy(collector, host, &copies,
                 (Copy){.path = place->path, .entry = entry, .searched = true});
    }
    for (size_t i = 0; i < ARRAY_COUNT(platform_folders); i++)
        add_copy(collector, host, &copies,
                 (Copy){.path = path_join(collector->arena, platform_folders[i], name)});
    return copies;
}

/* A copy on LD_LIBRARY_PATH that is newer than the module may be a compatibility library in a
 * folder of any name, so another is preferred. */
static const Copy *drivers_copy(const Host *host, Copies copies) {
    FOR_EACH (copy, copies)
        if (!copy->entry || !version_below(host->driver.version.value, copy->version))
            return copy;
    return copies.count ? &copies.items[0] : NULL;
}

/* WSL's libcuda has no release in its name. A container gets it mounted in an ordinary folder. */
static const Copy *split_wsl_copies(Host *host, Copies copies) {
    const Copy *windows = NULL;
    FOR_EACH (copy, copies) {
        bool of_linux = !path_within(copy->real_path, wsl_folder) && version_known(copy->version);
        if (!of_linux && !windows)
            windows = copy;
        if (of_linux && !host->driver.linux_library.path)
            host->driver.linux_library =
                (DriverCopy){copy->real_path, copy->version, copy->searched && !windows};
    }
    return windows;
}

/* A recorded tree may hold the versioned file without the link that ldconfig makes. */
static void add_unlinked(Collector *collector, const Host *host, Copies *copies, const char *stem) {
    static const char *const folders[] = {"/usr/lib/x86_64-linux-gnu", "/usr/lib/aarch64-linux-gnu",
                                          "/usr/lib64", "/usr/lib"};
    for (size_t i = 0; i < ARRAY_COUNT(folders) && !tree_is_host(collector->tree); i++) {
        StrList paths = tree_glob_in(collector->tree, folders[i],
                                     str_format(collector->arena, "%s.so.*.*", stem));
        FOR_EACH (path, paths)
            add_copy(collector, host, copies, (Copy){.path = *path, .searched = true});
    }
}

void collect_driver_libraries(Collector *collector, Host *host) {
    static const char *const areas[] = {"/etc/ld.so.cache",      "/usr/lib", "/usr/lib64", "/lib64",
                                        "/lib/x86_64-linux-gnu", NULL};
    Arena *arena = collector->arena;
    Driver *driver = &host->driver;
    Variables search = variables_with(arena, (Variables){0}, "LD_LIBRARY_PATH",
                                      variables_get(host->variables, "LD_LIBRARY_PATH"));
    Process *process = process_start(arena, collector->tree, collector->summaries, search, NULL);
    Copies copies = find_copies(collector, host, process, "libcuda.so.1");
    if (!copies.count)
        add_unlinked(collector, host, &copies, "libcuda");
    const Copy *cuda =
        host->platform.wsl ? split_wsl_copies(host, copies) : drivers_copy(host, copies);
    if (cuda) {
        driver->has_library = flag_of(!cuda->problem, cuda->path);
        driver->library_problem = cuda->problem;
    } else if (host_first_path(collector, areas)) {
        driver->has_library = flag_of(false, host_first_path(collector, areas));
    }
    if (!cuda || cuda->problem)
        return;
    driver->library_path = cuda->path;
    driver->library_entry = cuda->entry;
    if (host->platform.wsl || host->platform.jetson)
        return;
    driver->library_version = (VersionFact){cuda->version, cuda->real_path};
    const Copy *nvml =
        drivers_copy(host, find_copies(collector, host, process, "libnvidia-ml.so.1"));
    if (nvml)
        driver->nvml_version = (VersionFact){nvml->version, nvml->real_path};
}
