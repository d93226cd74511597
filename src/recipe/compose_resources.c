/* The GPUs and the shared memory that a Compose service is given. */
#include "recipe/compose.h"

#include <stdlib.h>
#include <string.h>

enum { DEFAULT_SHM = 64 << 20 };

Flag compose_reservation(const Compose *compose, const DataEntry *service) {
    static const char *const ways[][2] = {
        {"gpus", "*"},
        {"runtime", "nvidia* " UNKNOWN_MARK "*"},
        {"devices", "*nvidia* /dev/dxg* " UNKNOWN_MARK "*"},
        {"deploy.resources.reservations.devices", "gpu *nvidia* " UNKNOWN_MARK "*"},
        {"deploy.resources.reservations.generic_resources", "*gpu* *GPU*"},
    };
    for (size_t i = 0; i < ARRAY_COUNT(ways); i++) {
        const DataNode *node = compose_setting(compose, service->value, ways[i][0]);
        if (compose_holds(compose, node, ways[i][1], 3))
            return flag_of(true, recipe_line(compose->file, node->line));
    }
    if (compose->overridden || compose_setting(compose, service->value, "extends.file") ||
        compose_holds(compose, compose_setting(compose, service->value, "privileged"), "true", 0))
        return (Flag){0};
    return flag_of(false, recipe_line(compose->file, service->line));
}

static const DataNode *device_requests(const Compose *compose, const DataNode *service) {
    const DataNode *devices =
        compose_setting(compose, service, "deploy.resources.reservations.devices");
    return devices ? devices : compose_setting(compose, service, "gpus");
}

static bool reserves_one_gpu(const Compose *compose, const DataNode *service) {
    DataEntries devices = data_entries(device_requests(compose, service));
    const DataNode *device = devices.count == 1 ? devices.items[0].value : NULL;
    return str_equal(compose_text(compose, data_get(device, "count")), "1") ||
           data_entries(data_get(device, "device_ids")).count == 1;
}

/* "64m", "1.5gb" or a number of bytes; 0 for anything else. */
static uint64_t bytes_of(const char *text) {
    static const char units[] = "kmgt";
    char *end = NULL;
    double size = text && is_digit(*text) ? strtod(text, &end) : 0;
    if (!end)
        return 0;
    end += *end == ' ';
    const char *unit = *end ? strchr(units, to_lower(*end)) : NULL;
    size *= unit ? (double)(1ULL << (10 * (unit - units + 1))) : 1;
    return size < 1e15 ? (uint64_t)size : 0;
}

static void read_shared_memory(const Compose *compose, const DataNode *service,
                               RecipeImage *image) {
    const DataNode *size = compose_setting(compose, service, "shm_size");
    if (compose->overridden || compose_setting(compose, service, "extends.file") ||
        compose_holds(compose, compose_setting(compose, service, "ipc"),
                      "host service:* container:* " UNKNOWN_MARK "*", 0) ||
        compose_holds(compose, compose_setting(compose, service, "volumes"),
                      "*/dev/shm* /dev:/dev*", 2) ||
        compose_holds(compose, compose_setting(compose, service, "tmpfs"), "/dev/shm*", 1))
        return;
    image->shm_bytes = size ? bytes_of(compose_text(compose, size)) : DEFAULT_SHM;
    image->shm_source = size ? recipe_line(compose->file, size->line) : NULL;
}

static void doubt_reservation(const Compose *compose, Stage *stage, const char *source,
                              const char *reason) {
    stage_add_gap(compose->arena, stage, "the GPU reservation",
                  str_format(compose->arena, "%s %s", source, reason));
}

/* Docker turns a request into NVIDIA's two variables, over those of the image. */
static void read_request(const Compose *compose, const DataNode *request, Stage *stage) {
    Arena *arena = compose->arena;
    const char *source = recipe_line(compose->file, request->line);
    const DataNode *count = data_get(request, "count"), *driver = data_get(request, "driver");
    DataEntries asked = data_entries(data_get(request, "capabilities"));
    StrList capabilities = {0};
    FOR_EACH (each, asked)
        if (compose_holds(compose, each->value, "compute compat32 graphics utility video display",
                          0))
            strlist_add_unique(arena, &capabilities, compose_text(compose, each->value));
    if (capabilities.count)
        stage->image.capabilities = (Cited){str_join(arena, capabilities, ","),
                                            recipe_line(compose->file, asked.items[0].line)};
    if (compose_holds(compose, driver, "cdi", 0))
        stage->image.capabilities = (Cited){0};
    else if (driver && !compose_holds(compose, driver, "nvidia", 0))
        doubt_reservation(compose, stage, source, "asks a driver other than nvidia");
    if (compose_holds(compose, count, "0", 0))
        doubt_reservation(compose, stage, source, "asks for 0 GPUs");
    if (compose_holds(compose, request, "*" UNKNOWN_MARK "*", 2))
        doubt_reservation(compose, stage, source, "uses a variable that has no value");
}

static void read_grant(const Compose *compose, const DataNode *service, Stage *stage) {
    RecipeImage *image = &stage->image;
    const DataNode *requests = device_requests(compose, service);
    const DataNode *devices = compose_setting(compose, service, "devices");
    const char *source = image->reserves_gpu.source;
    DataEntries entries = data_entries(requests);
    FOR_EACH (request, entries)
        read_request(compose, request->value, stage);
    bool by_cdi = compose_holds(compose, devices, "nvidia.com/*", 2);
    if (by_cdi) /* which has no use for the variables */
        image->capabilities = (Cited){0};
    if (requests || by_cdi ||
        compose_setting(compose, service, "deploy.resources.reservations.generic_resources")) {
        const char *granted = image->granted.text;
        if (requests && granted && (!*granted || matches_any(granted, "void none")))
            doubt_reservation(
                compose, stage, image->granted.source,
                "withholds the GPUs that the service reserves, and the engine decides which wins");
        image->granted = (Cited){0};
    } else if (!compose_holds(compose, compose_setting(compose, service, "runtime"), "nvidia*",
                              0)) {
        doubt_reservation(compose, stage, source,
                          "may not bring the driver's libraries with the GPU");
    } else if (!variables_get(stage->kept, "NVIDIA_VISIBLE_DEVICES")) {
        /* The runtime takes an image that states its CUDA_VERSION for one that wants all GPUs. */
        if (!variables_get(stage->kept, "CUDA_VERSION"))
            image->granted = (Cited){"", source};
    }
}

void compose_read_resources(const Compose *compose, const DataNode *service, Stage *stage) {
    RecipeImage *image = &stage->image;
    if (image->reserves_gpu.state == UNKNOWN)
        doubt_reservation(compose, stage, image->service,
                          "has none, but may get a GPU from another file or by being privileged");
    stage_read_runtime_variables(compose->arena, stage);
    if (image->reserves_gpu.state == YES)
        read_grant(compose, service, stage);
    image->one_gpu = reserves_one_gpu(compose, service);
    read_shared_memory(compose, service, image);
}
