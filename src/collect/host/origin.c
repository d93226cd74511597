/* Where the driver came from, so that a fix takes its parts from the same place. */
#include "collect/host/parts.h"

#include <string.h>

static bool is_marked(Collector *collector, const Platform *platform, const Row *row) {
    StrList files = str_words(collector->arena, row_text(row, "files"), " ");
    FOR_EACH (file, files)
        if (tree_exists(collector->tree, *file))
            return true;
    return strlist_contains(str_words(collector->arena, row_text(row, "distributions"), " "),
                            platform->distribution);
}

/* The record of dpkg's status file that starts at `start`. */
static void read_package(Arena *arena, const char *start, Driver *driver) {
    const char *end = strstr(start, "\n\n");
    const char *record = str_slice(arena, start, end ? (size_t)(end - start) : strlen(start));
    const char *version = str_field(arena, record, "Version", ':');
    const char *after_epoch = str_after(version, ":");
    if (str_ends(str_field(arena, record, "Status", ':'), " installed") &&
        !str_contains(record, "ransitional"))
        driver_note_package(arena, driver, str_field(arena, record, "Package", ':'),
                            version_parse(after_epoch ? after_epoch : version));
}

static void find_package_suffix(Collector *collector, Host *host) {
    enum { LARGEST_STATUS = 32 << 20 };
    Arena *arena = collector->arena;
    Driver *driver = &host->driver;
    int branch = driver->version.value.part[0];
    char *status = NULL;
    if (!branch)
        return;
    if (tree_read(collector->tree, "/var/lib/dpkg/status", LARGEST_STATUS, &status, NULL) == 0)
        for (const char *at = status; (at = strstr(at, "Package: ")); at++)
            if (str_starts(at, "Package: nvidia-") || str_starts(at, "Package: libnvidia-"))
                read_package(arena, at, driver);
    const char *by_dkms =
        str_format(arena, "/var/lib/dkms/nvidia-srv/%s", driver->version.value.text);
    const char *prebuilt = str_format(arena, "/lib/modules/*/kernel/nvidia-%dsrv*", branch);
    if (!driver->package_suffix &&
        (tree_exists(collector->tree, by_dkms) || tree_glob(collector->tree, prebuilt).count))
        driver->package_suffix = str_format(arena, "-%d-server", branch);
}

void collect_driver_origin(Collector *collector, Host *host) {
    if (host->platform.container)
        return;
    Table providers = knowledge_table(collector->knowledge, "driver_providers.tsv");
    FOR_EACH (row, providers)
        if (!host->driver.provider && is_marked(collector, &host->platform, row))
            host->driver.provider = row_text(row, "provider");
    if (str_equal(host->platform.distribution, "ubuntu") ||
        str_contains(host->platform.distribution_like, "ubuntu"))
        find_package_suffix(collector, host);
}
