#include "text/prose/prose.h"

#include <string.h>

#define WINDOWS_PATH "(?<![a-z0-9])[c-z]:(?:\\\\|/(?!/))"

static int wsl_version(const Document *document) {
    Match match;
    if (!document_has(document, "wsl") && !document_has(document, "-microsoft") &&
        !document_has(document, "subsystem for linux"))
        return 0;
    if (document_has(document, "4\\.4\\.0-\\d{5}-microsoft"))
        return 1;
    if (document_has(document, "-microsoft-standard") || document_has(document, "/usr/lib/wsl/") ||
        find_stated(document, WORD "wsl[ -]?(?:version:? |v)?2(?!\\d)", &match))
        return 2;
    if (find_stated(document, WORD "wsl[ -]?(?:version: )?1(?![\\d.])", &match))
        return 1;
    /* WSL 2 is the default, and the only one on which people expect CUDA to work. */
    return find_stated(document, WORD "(?:wslg?|windows subsystem for linux)" END, &match) ? 2 : 0;
}

static const char *ubuntu_release(Arena *arena, const char *written) {
    size_t length = strlen(written);
    bool autumn = length > 2 && str_ends(written, "10");
    return str_format(arena, "%.2s.%s", written, autumn ? "10" : "04");
}

static bool read_distribution(Reading *reading) {
    static const struct {
        const char *prefix, *id, *like;
    } distributions[] = {
        {"ubuntu", "ubuntu", "debian"},
        {"debian", "debian", NULL},
        {"pop", "pop", "ubuntu debian"},
        {"linux", "linuxmint", "ubuntu debian"},
        {"centos", "centos", "rhel fedora"},
        {"rhel", "rhel", "fedora"},
        {"red", "rhel", "fedora"},
        {"rocky", "rocky", "rhel centos fedora"},
        {"alma", "almalinux", "rhel centos fedora"},
        {"amazon", "amzn", "fedora"},
        {"fedora", "fedora", NULL},
        {"arch", "arch", NULL},
        {"manjaro", "manjaro", "arch"},
        {"opensuse", "opensuse", "suse"},
        {"gentoo", "gentoo", NULL},
        {"nixos", "nixos", NULL},
    };
    Platform *platform = &reading->facts->host.platform;
    Match match;
    /* After a dash or a digit the name is part of an image's tag or a package's version. */
    if (!find_stated(
            reading->document,
            "(?<![a-z0-9=@~-])[klx]?(ubuntu|debian|pop!?[_ ]?os|linux ?mint|centos|rhel|"
            "red ?hat(?: enterprise)?|rocky ?linux|almalinux|amazon linux|fedora|arch ?linux|"
            "manjaro|opensuse|gentoo|nixos)(?![a-z@])(?! \\d+\\.\\d+\\.\\d+-\\d)"
            "(?:[ "
            ":*-]|gnu/|linux|release|server|desktop|stream)*+(\\d{1,4}(?:\\.\\d\\d?)?(?!\\d))?",
            &match))
        return false;
    for (size_t i = 0; i < ARRAY_COUNT(distributions) && !platform->distribution; i++) {
        if (!str_starts(match.group[1], distributions[i].prefix))
            continue;
        const char *release = match.group[2];
        bool by_year = str_equal(distributions[i].id, "ubuntu") && release;
        platform->distribution = distributions[i].id;
        platform->distribution_like = distributions[i].like;
        platform->distribution_version = !by_year ? release
                                         : is_digit(release[1])
                                             ? ubuntu_release(reading->arena, release)
                                             : NULL;
    }
    return true;
}

/* What the failing program printed outranks what its user says, who may name several systems. */
static OperatingSystem system_of_output(const Document *document) {
    bool windows = document_has(document, "file \"" WINDOWS_PATH) ||
                   document_has(document, "\\\\site-packages\\\\") ||
                   document_has(document, "\\[winerror ") || document_has(document, "\\w\\.dll\\b");
    bool posix = document_has(document, "/python\\d\\.\\d+/(?:site|dist)-packages/") ||
                 document_has(document, "lib[\\w-]{1,40}\\.so\\b");
    if (!windows && !posix && document_has(document, "\\w\\.dylib\\b"))
        return OS_MACOS;
    if (windows == posix)
        return OS_UNKNOWN;
    if (windows)
        return OS_WINDOWS;
    /* A Mac's paths look like Linux's. */
    bool mac = document_has(document, "[ \"']/users/") ||
               (document_has(document, "mac ?(?:os|book)") &&
                !document_has(document, "linux|ubuntu|\\.so\\b"));
    return mac ? OS_MACOS : OS_LINUX;
}

/* Whether the computer named only reaches the one that fails. */
static bool is_only_terminal(const Document *document, const Match *match) {
    return text_before(document, match->start,
                       "\\b(?:ssh|connect)[^.]{0,50} from (?:my |an? )?$") ||
           text_after(document, match->end,
                      "\\G(?: client|[^.]{0,50}\\b(?:ssh|remote (?:server|machine|host|gpu)))",
                      NULL);
}

static OperatingSystem system_of_words(const Document *document, bool has_distribution) {
    Match windows, other;
    bool on_windows = find_stated(
        document,
        WORD "(?:win(?:dows)?[ -]?(?:1[01]|7|8|server)(?!\\d)|(?<!sliding )(?<!attention )(?<!two )"
             "(?<!the )(?<!terminal )windows(?![a-z]))",
        &windows);
    bool on_linux = find_stated(document, WORD "(?:linux|ubuntu|centos|debian)(?![a-z])", &other);
    if (on_windows && (!on_linux || windows.start < other.start))
        return OS_WINDOWS;
    if (on_linux || has_distribution)
        return OS_LINUX;
    if (find_stated(document,
                    WORD "(?:mac ?os|os ?x|mac ?book|imac|mac (?:mini|studio|pro|m[1-5])|"
                         "apple (?:silicon|m[1-5])|(?:on|my|a|m[1-5]|\\[[x+]\\]) mac(?! addr))" END,
                    &other) &&
        !is_only_terminal(document, &other))
        return OS_MACOS;
    if (document_has(document, WINDOWS_PATH))
        return OS_WINDOWS;
    return document_has(document, "/(?:home|usr|opt|lib|proc)/|\\.so\\b|\\bapt(?:-get)? install")
               ? OS_LINUX
               : OS_UNKNOWN;
}

static void read_system(Reading *reading) {
    const Document *document = reading->document;
    Platform *platform = &reading->facts->host.platform;
    OperatingSystem printed = system_of_output(document);
    /* A report about WSL gives Windows's version too, though nothing of it runs on Windows. */
    if (platform->os == OS_WINDOWS && printed != OS_WINDOWS &&
        !document_has(document, "is debug build|\\[msc v|sys\\.platform") && wsl_version(document))
        platform->os = OS_LINUX;
    if (platform->os == OS_UNKNOWN)
        platform->os = printed;
    if (platform->os == OS_WINDOWS || platform->os == OS_MACOS)
        return;
    /* A kernel's name tells for certain whether this is WSL. */
    if (!platform->wsl && !platform->kernel_release)
        platform->wsl = wsl_version(document);
    bool has_distribution = platform->distribution || read_distribution(reading);
    if (platform->os == OS_UNKNOWN)
        platform->os = platform->wsl ? OS_LINUX : system_of_words(document, has_distribution);
    if (platform->os != OS_LINUX)
        platform->distribution = platform->distribution_like = platform->distribution_version =
            NULL;
}

static void read_windows_build(Reading *reading) {
    Match match;
    if (document_find(
            reading->document,
            "(?:\\b10\\.0\\.|\\bbuild(?: number| version)?" MARKS "*|4\\.4\\.0-|"
            "windows 1[01](?:[ (,]|pro|home|\\d\\dh\\d)+)((?:1[0-9]|2[0-9])\\d{3})(?!\\d)",
            0, &match) &&
        standing_of(reading->document, match.start, match.end) >= STANDING_PLAIN)
        state_version(&reading->facts->reported.windows_build, version_parse(match.group[1]),
                      match.source);
}

static void read_container(Reading *reading) {
    /* The more particular come first: Apptainer, Enroot and Kubernetes run Docker's images. */
    static const struct {
        ContainerKind kind;
        const char *pattern;
    } signs[] = {
        {CONTAINER_APPTAINER, "singularity(?![a-z])"},
        {CONTAINER_APPTAINER, "apptainer"},
        {CONTAINER_ENROOT, WORD "(?:enroot|pyxis)" END},
        {CONTAINER_ENROOT, "--container-image[= ]"},
        {CONTAINER_KUBERNETES,
         WORD "(?:k(?:ubernetes|8s|3s|ubectl|ubelet)|in(?:side)? (?:the|a|my) pod)" END},
        {CONTAINER_PODMAN, "podman"},
        {CONTAINER_DOCKER,
         "docker(?!(?: version| image)?\\??" MARKS "*(?:no|n/a|none|false)\\b(?! [a-z]*[-/]))"},
        {CONTAINER_DOCKER, "root@[0-9a-f]{12}[: ]"},
        {CONTAINER_DOCKER, "(?:nvcr\\.io/nvidia/[a-z0-9-]+|nvidia/cuda|pytorch/pytorch|"
                           "tensorflow/tensorflow|vllm/vllm-openai):(?:v?\\d|latest)"},
        {CONTAINER_OTHER,
         "\\b(?:in|inside|within|my) (?:(?:the|a|my|our|each|this) )?(?:[a-z]+ )?container\\b"},
        {CONTAINER_OTHER, "容器"},
        {CONTAINER_OTHER, "nvidia-container-cli"},
    };
    Platform *platform = &reading->facts->host.platform;
    Match match;
    for (size_t i = 0; i < ARRAY_COUNT(signs) && !platform->container; i++)
        if (find_stated(reading->document, signs[i].pattern, &match)) {
            platform->container = signs[i].kind;
            platform->container_source = match.source;
        }
}

static void read_slurm(Reading *reading) {
    const Document *document = reading->document;
    Platform *platform = &reading->facts->host.platform;
    Match match;
    if (platform->slurm)
        return;
    if (find_stated(document, "\\bon (?:the|a|our) (?:login|head)[ -]node", &match) &&
        !document_has(document, "\\b(?:sbatch|srun|salloc|compute node)\\b"))
        platform->slurm = SLURM_LOGIN;
    else if (find_stated(document, WORD "s(?:lurm(?:stepd)?|batch|run|alloc)" END, &match))
        platform->slurm = SLURM_JOB;
    else
        return;
    platform->slurm_source = match.source;
    if (document_find(document, "--(?:gres[= ]gpu|gpus-per-(?:node|task))", 0, &match))
        state_flag(&platform->job_has_gpus, true, match.source);
}

/* Takes a setting only where every one in the text is the same, and none is advice or a trial. */
static void read_visible_devices(Reading *reading) {
    const Document *document = reading->document;
    Host *host = &reading->facts->host;
    const char *value = NULL;
    FOR_EACH_MATCH (match, document,
                    "cuda_visible_devices(?:['\"]\\] ?[=:] ?|=|: | = )"
                    "(?:(['\"])([a-z0-9, -]{0,200})\\1|((?:-?\\d+|(?:gpu|mig)-[0-9a-f-]+)"
                    "(?:,(?:\\d+|(?:gpu|mig)-[0-9a-f-]+))*)(?![\\w-]))") {
        const char *found = match.written[2] ? match.written[2] : match.written[3];
        if ((value && !str_equal(value, found)) ||
            text_before(
                document, match.start,
                "(?:\\b(?:tr(?:y|ied|ying)|if|unless|consider|workaround|works?)\\b[^.]{0,40}|"
                "# ?(?:os\\.environ\\[.|export ))$") ||
            standing_of(document, match.start, match.end) < STANDING_PLAIN)
            return;
        value = found;
    }
    if (value && !variables_get(host->variables, "CUDA_VISIBLE_DEVICES"))
        host->variables =
            variables_with(reading->arena, host->variables, "CUDA_VISIBLE_DEVICES", value);
}

void prose_read_platform(Reading *reading) {
    Host *host = &reading->facts->host;
    Match match;
    read_system(reading);
    if (host_has_windows_driver(host))
        read_windows_build(reading);
    read_container(reading);
    read_slurm(reading);
    read_visible_devices(reading);
    host->platform.jetson |=
        find_stated(reading->document, WORD "(?:jetson|jetpack|l4t|tegra)(?![a-z])", &match);
}
