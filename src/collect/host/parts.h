/* The parts of collect_host(), in the order in which they run: each may use what those before it
 * found. Where a whole area of the tree is absent, its facts stay unknown. */
#pragma once

#include "collect/host/readings.h"

typedef enum { BUS_UNREADABLE, BUS_EMPTY, BUS_LISTED } BusState;

BusState collect_pci(Collector *collector, Host *host);
/* Whether NVIDIA's kernel module runs, and in which version and flavour. */
void collect_running_module(Collector *collector, Host *host);
void collect_driver_libraries(Collector *collector, Host *host);
void collect_devices(Collector *collector, Host *host);
/* What the running module says of each GPU, and which GPUs this process was given. */
void collect_gpu_details(Collector *collector, Host *host);
/* The module's files, and what could keep it from loading. */
void collect_module_setup(Collector *collector, Host *host);
void collect_kernel_log(Collector *collector, Host *host);
void collect_fabric(Collector *collector, Host *host, bool bus_is_real);
void collect_driver_origin(Collector *collector, Host *host);

/* These platforms have neither a GPU on the PCI bus nor the usual kernel module. */
void collect_wsl(Collector *collector, Host *host);
void collect_jetson(Collector *collector, Host *host);

/* The N of each /dev/nvidiaN. */
StrList gpu_node_numbers(Collector *collector);
DeviceNode device_node(Collector *collector, const char *path);
