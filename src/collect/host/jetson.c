/* A Jetson's GPU is part of its Tegra chip, which the device tree names. */
#include "collect/host/parts.h"

static const struct {
    const char *soc, *chip, *name;
} tegra_chips[] = {
    {"nvidia,tegra124", "GK20A", "Jetson TK1"},  {"nvidia,tegra210", "GM20B", "Jetson Nano or TX1"},
    {"nvidia,tegra186", "GP10B", "Jetson TX2"},  {"nvidia,tegra194", "GV11B", "Jetson Xavier"},
    {"nvidia,tegra234", "GA10B", "Jetson Orin"}, {"nvidia,tegra264", "GB10B", "Jetson Thor"},
};

static Gpu jetson_gpu(Collector *collector) {
    const char *path = "/proc/device-tree/compatible";
    const char *compatible = str_join(collector->arena, host_strings(collector, path), " ");
    for (size_t i = 0; i < ARRAY_COUNT(tegra_chips); i++)
        if (str_contains(compatible, tegra_chips[i].soc))
            return (Gpu){.name = tegra_chips[i].name,
                         .capability =
                             capability_of_chip(collector->knowledge, tegra_chips[i].chip),
                         .source = path};
    path = "/proc/device-tree/model";
    const char *name = host_value(collector, path);
    GpuModel model;
    if (name && gpu_model_by_name(collector->knowledge, name, &model))
        return gpu_of_model(&model, path);
    return name ? (Gpu){.name = name, .source = path} : (Gpu){.name = "Jetson"};
}

void collect_jetson(Collector *collector, Host *host) {
    Gpu gpu = jetson_gpu(collector);
    gpu.gpu_class = CLASS_JETSON;
    VEC_PUSH(collector->arena, host->gpus, gpu);
    host->all_gpus_listed = true;
    host->has_nvidia_gpu = flag_of(true, gpu.source);
    collect_driver_libraries(collector, host);
    if (host->driver.has_library.state == YES)
        host->driver.installed = host->driver.has_library;
}
