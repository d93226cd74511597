/* The operating system, from uname, Python's platform strings, os-release and the like. */
#include "text/tools/tools.h"

#define KERNEL_RELEASE "([2-9]\\.\\d{1,2}\\.\\d{1,3}[\\w.+-]{0,60}?)"

static bool find_any(const Document *document, const char *const *patterns, Match *match) {
    for (; *patterns; patterns++)
        if (document_find(document, *patterns, 0, match))
            return true;
    return false;
}

static void read_kernel_release(Reading *reading) {
    static const char *const patterns[] = {
        "linux \\S{1,64} " KERNEL_RELEASE " #\\d",
        "uname -r " KERNEL_RELEASE "(?: |$)",
        "linux-" KERNEL_RELEASE "-(?:x86_64|aarch64|ppc64le)(?:-with|\\b)",
        "system='linux', node='[^']{0,80}', release='" KERNEL_RELEASE "'",
        "linux version " KERNEL_RELEASE " \\(",
        NULL};
    Platform *platform = &reading->facts->host.platform;
    Match match;
    if (!find_any(reading->document, patterns, &match))
        return;
    platform->os = OS_LINUX;
    platform->kernel_release = match.written[1];
    platform->kernel_source = match.source;
    platform->jetson |= str_ends(match.group[1], "-tegra");
}

/* WSL 1 has no kernel, and gives Windows's build as the release of one. */
static void read_wsl(Reading *reading) {
    Platform *platform = &reading->facts->host.platform;
    Match match;
    if (document_find(reading->document, "\\d-microsoft-standard", 0, &match)) {
        platform->wsl = 2;
    } else if (document_find(reading->document, "4\\.4\\.0-(\\d{5})-microsoft", 0, &match)) {
        platform->wsl = 1;
        state_version(&reading->facts->reported.windows_build, version_parse(match.group[1]),
                      match.source);
    } else {
        return;
    }
    platform->os = OS_LINUX;
    platform->kernel_source = match.source;
}

static void read_distribution(Reading *reading) {
    static const struct {
        const char *name, *id, *like;
    } distributions[] = {
        {"ubuntu", "ubuntu", "debian"},
        {"debian", "debian", NULL},
        {"linux mint", "linuxmint", "ubuntu debian"},
        {"pop!_os", "pop", "ubuntu debian"},
        {"centos", "centos", "rhel fedora"},
        {"red hat", "rhel", "fedora"},
        {"rocky", "rocky", "rhel fedora"},
        {"almalinux", "almalinux", "rhel fedora"},
        {"fedora", "fedora", NULL},
        {"amazon linux", "amzn", "fedora"},
        {"arch linux", "arch", NULL},
        {"manjaro", "manjaro", "arch"},
        {"opensuse", "opensuse", "suse"},
        {"nixos", "nixos", NULL},
    };
    Platform *platform = &reading->facts->host.platform;
    Match match;
    if (!document_find(reading->document,
                       "(?:\\bos ?: |pretty_name=\"|description: )((?:ubuntu|debian|linux mint"
                       "|pop!_os|centos|red hat|rocky|almalinux|fedora|amazon linux|arch linux"
                       "|manjaro|opensuse|nixos))(?: (?:gnu/|enterprise )?linux| stream| release)"
                       "{0,3}(?: (\\d{1,4}(?:\\.\\d\\d?)?))?",
                       0, &match))
        return;
    for (size_t i = 0; i < ARRAY_COUNT(distributions); i++) {
        if (!str_equal(match.group[1], distributions[i].name))
            continue;
        platform->os = OS_LINUX;
        platform->distribution = distributions[i].id;
        platform->distribution_like = distributions[i].like;
        platform->distribution_version = match.group[2];
    }
}

static void read_other_systems(Reading *reading) {
    static const char *const builds[] = {"windows-1[01]-10\\.0\\.(\\d{5})",
                                         "microsoft windows \\[\\S{1,12} 10\\.0\\.(\\d{5})",
                                         "windows version: 10\\.0\\.(\\d{5})", NULL};
    static const char *const windows[] = {"\\bos ?: microsoft windows", "sys\\.platform:? win32",
                                          "\\[msc v\\.\\d{4} 64 bit", "system='windows'", NULL};
    static const char *const macos[] = {"\\bos ?: mac ?os", "sys\\.platform:? darwin",
                                        "macos-\\d\\d\\.[\\d.]+-(?:arm64|x86_64)", NULL};
    Platform *platform = &reading->facts->host.platform;
    Match match;
    bool has_build = find_any(reading->document, builds, &match);
    if (has_build)
        state_version(&reading->facts->reported.windows_build, version_parse(match.group[1]),
                      match.source);
    if (platform->os != OS_UNKNOWN)
        return;
    if (has_build || find_any(reading->document, windows, &match))
        platform->os = OS_WINDOWS;
    else if (find_any(reading->document, macos, &match))
        platform->os = OS_MACOS;
    else if (document_has(reading->document, "sys\\.platform:? linux"))
        platform->os = OS_LINUX;
}

void read_platform(Reading *reading) {
    /* A low number here is often the glibc that Python was built for, not the one it runs with. */
    static const Field glibc[] = {{FIELD_GLIBC, NULL, "-with-glibc(2\\.[3-9]\\d)"}};
    read_kernel_release(reading);
    read_wsl(reading);
    read_distribution(reading);
    read_other_systems(reading);
    READ_FIELDS(reading, reading->document, glibc);
}
