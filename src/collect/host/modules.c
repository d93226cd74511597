/* The kernel module on disk, and what could keep it from loading. */
#include "base/path.h"
#include "collect/host/parts.h"

#include <errno.h>
#include <string.h>

typedef struct {
    const char *main, *uvm;
} ModuleFiles;

/* Debian names its modules after the package: nvidia-current.ko, nvidia-tesla-470-uvm.ko. The
 * kernel's own nvidiafb.ko and nvidia-wmi-ec-backlight.ko are no part of the driver. */
static void classify(Arena *arena, const char *path, ModuleFiles *files) {
    static const char *const mains[] = {"nvidia",        "nvidia-open",    "nvidia-current*",
                                        "nvidia-tesla*", "nvidia-legacy*", "nvidia_3*"};
    static const char *const helpers[] = {"drm", "modeset", "peermem"};
    const char *name = path_name(path), *stem = str_slice(arena, name, strcspn(name, "."));
    if (!str_starts(stem, "nvidia") || !str_contains(name, ".ko"))
        return;
    if (str_ends(stem, "uvm")) {
        files->uvm = path;
        return;
    }
    for (size_t i = 0; i < ARRAY_COUNT(helpers); i++)
        if (str_ends(stem, helpers[i]))
            return;
    for (size_t i = 0; i < ARRAY_COUNT(mains); i++)
        if (str_matches(stem, mains[i]))
            files->main = path;
}

/* modules.dep lists a module wherever it lies. The patterns serve a tree that lacks that file. */
static ModuleFiles module_files(Collector *collector, const char *folder) {
    static const char *const patterns[] = {"nvidia*", "*/nvidia*", "*/*/nvidia*",
                                           "kernel/drivers/video/nvidia*",
                                           "kernel/drivers/video/nvidia*/nvidia*"};
    Arena *arena = collector->arena;
    ModuleFiles files = {0};
    const char *index = tree_text(collector->tree, path_join(arena, folder, "modules.dep"));
    for (const char *at = index; (at = str_after(at, "/nvidia"));) {
        const char *start = at, *end = at + strcspn(at, ": \n");
        while (start > index && !is_space(start[-1]))
            start--;
        classify(arena, path_join(arena, folder, str_slice(arena, start, (size_t)(end - start))),
                 &files);
        at = end;
    }
    for (size_t i = 0; i < ARRAY_COUNT(patterns) && !(files.main && files.uvm); i++) {
        StrList paths = tree_glob_in(collector->tree, folder, patterns[i]);
        FOR_EACH (path, paths)
            classify(arena, *path, &files);
    }
    return files;
}

static void find_other_kernels(Collector *collector, Host *host, const char *root) {
    StrList kernels;
    tree_list(collector->tree, root, &kernels);
    FOR_EACH (kernel, kernels) {
        if (str_equal(*kernel, host->platform.kernel_release))
            continue;
        ModuleFiles files = module_files(collector, path_join(collector->arena, root, *kernel));
        if (!files.main)
            continue;
        host->driver.installed = flag_of(true, files.main);
        if (host->platform.kernel_release)
            VEC_PUSH(collector->arena, host->driver.module.other_kernels, *kernel);
    }
}

static void find_module_files(Collector *collector, Host *host) {
    static const char *const roots[] = {"/lib/modules", "/usr/lib/modules",
                                        "/run/booted-system/kernel-modules/lib/modules", NULL};
    Arena *arena = collector->arena;
    ModuleSetup *module = &host->driver.module;
    const char *root = host_first_path(collector, roots), *release = host->platform.kernel_release;
    bool running = host->driver.running.state == YES;
    const char *folder = root && release ? path_join(arena, root, release) : NULL;
    StrList names;
    int error = folder ? tree_list(collector->tree, folder, &names) : 0;
    if (error && error != ENOENT) {
        gaps_add_aside(arena, collector->unchecked, "whether the module is built for this kernel",
                       str_format(arena, "%s cannot be read", folder));
    } else if (folder) {
        const char *headers = path_join(arena, folder, "build");
        ModuleFiles files = module_files(collector, folder);
        module->built = flag_of(files.main, files.main ? files.main : folder);
        if (files.main)
            module->uvm_built = flag_of(files.uvm, files.uvm ? files.uvm : folder);
        module->kernel_headers = flag_of(tree_exists(collector->tree, headers), headers);
    } else if (!running) {
        gaps_add_aside(arena, collector->unchecked, "whether the module is built for this kernel",
                       root ? "the kernel's release is unknown" : "there is no /lib/modules");
    }
    if (root && !running && module->built.state != YES)
        find_other_kernels(collector, host, root);
}

/* /var/lib/dkms/nvidia/535.54.03/. DKMS keeps build/make.log only after a failure. */
static void find_dkms(Collector *collector, Driver *driver) {
    StrList folders = tree_glob(collector->tree, "/var/lib/dkms/nvidia*/*");
    VersionFact newest = {0};
    FOR_EACH (folder, folders) {
        Version version = version_parse(path_name(*folder));
        if (version.part[0] >= 100 && !version_below(version, newest.value))
            newest = (VersionFact){version, *folder};
    }
    if (!newest.source)
        return;
    const char *log = path_join(collector->arena, newest.source, "build/make.log");
    driver->module.dkms = flag_of(true, newest.source);
    driver->module.build_failed = flag_of(tree_exists(collector->tree, log), log);
    if (!version_known(driver->library_version.value))
        driver->version = newest;
}

static bool forbids_module(Arena *arena, const char *line) {
    StrList words = str_words(arena, line, " \t\r");
    if (words.count < 2 || !str_equal(words.items[1], "nvidia"))
        return false;
    const char *directive = words.items[0], *last = words.items[words.count - 1];
    return str_equal(directive, "blacklist") ||
           (str_equal(directive, "alias") && str_equal(last, "off")) ||
           (str_equal(directive, "install") && words.count == 3 &&
            (str_ends(last, "/false") || str_ends(last, "/true")));
}

static Flag find_blacklisting(Collector *collector) {
    static const char *const patterns[] = {"/etc/modprobe.d/*.conf", "/lib/modprobe.d/*.conf",
                                           "/usr/lib/modprobe.d/*.conf"};
    Arena *arena = collector->arena;
    StrList options = str_words(arena, host_value(collector, "/proc/cmdline"), " ");
    FOR_EACH (option, options)
        if (strlist_contains(str_words(arena, str_after(*option, "blacklist="), ","), "nvidia") &&
            !str_starts(*option, "rd."))
            return flag_of(true, "/proc/cmdline");
    for (size_t i = 0; i < ARRAY_COUNT(patterns); i++) {
        StrList paths = tree_glob(collector->tree, patterns[i]);
        FOR_EACH (path, paths) {
            StrList lines = str_words(arena, tree_text(collector->tree, *path), "\n");
            FOR_EACH (line, lines)
                if (forbids_module(arena, *line))
                    return flag_of(true, *path);
        }
    }
    return (Flag){0};
}

/* The EFI variable is four bytes of attributes and then the value. */
static Flag find_secure_boot(Collector *collector) {
    StrList paths = tree_glob(collector->tree, "/sys/firmware/efi/efivars/SecureBoot-*");
    char *data = NULL;
    size_t length = 0;
    if (paths.count && tree_read(collector->tree, paths.items[0], 8, &data, &length) == 0 &&
        length >= 5)
        return flag_of(data[4] == 1, paths.items[0]);
    const char *path = "/sys/kernel/security/lockdown", *modes = host_value(collector, path);
    return str_contains(modes, "[integrity]") || str_contains(modes, "[confidentiality]")
               ? flag_of(true, path)
               : (Flag){0};
}

void collect_module_setup(Collector *collector, Host *host) {
    Driver *driver = &host->driver;
    if (host->platform.container ||
        (driver->running.state == YES && driver->uvm_loaded.state != NO))
        return;
    find_module_files(collector, host);
    if (driver->running.state == YES)
        return;
    find_dkms(collector, driver);
    driver->module.blacklisted = find_blacklisting(collector);
    driver->module.secure_boot = find_secure_boot(collector);
    if (driver->installed.state != YES && tree_exists(collector->tree, "/usr/bin/nvidia-smi"))
        driver->installed = flag_of(true, "/usr/bin/nvidia-smi");
}
