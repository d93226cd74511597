/* GPU models and architectures (data/gpus.tsv, pci.tsv and architectures.tsv). */
#pragma once

#include "knowledge/table.h"

typedef enum {
    CLASS_UNKNOWN,
    CLASS_GEFORCE,
    CLASS_WORKSTATION,
    CLASS_DATACENTER,
    CLASS_JETSON
} GpuClass;

typedef enum { OPEN_UNKNOWN, OPEN_UNUSABLE, OPEN_OPTIONAL, OPEN_REQUIRED } OpenModules;

/* Zeroed for a capability that the table lacks. Drivers are Linux branches. */
typedef struct {
    const char *generation;
    Version first_cuda, last_cuda;
    Version first_driver, last_driver;
    Version last_cudnn;
    OpenModules open_modules;
    bool jetson;
} Architecture;

Architecture architecture_of(Knowledge *knowledge, int capability);
/* Whether `driver`, of Linux or Windows, is of a branch after the last for the architecture. */
bool architecture_dropped_by(Architecture architecture, Version driver);
/* "GA102", "GP104GL", "TU117M". 0 where the chip is unknown. */
int capability_of_chip(Knowledge *knowledge, const char *chip);

typedef struct {
    const char *name;
    const char *chip;     /* NULL unless found by PCI id */
    int capability;       /* 0 where the name was sold with several chips */
    StrList capabilities; /* all of those, as "3.5" */
    GpuClass gpu_class;
    Version first_driver; /* of this model or else of its architecture */
} GpuModel;

bool gpu_model_by_pci_id(Knowledge *knowledge, unsigned device_id, GpuModel *model);
/* Stands for any GPU of that capability, under the name "sm_86". */
GpuModel gpu_model_of_capability(Knowledge *knowledge, int capability);
/* The name of one GPU, as a driver or a report gives it: "rtx3090", "NVIDIA A100-SXM4-80GB",
 * "sm_86", "8.6". Words after the longest known name are ignored. */
bool gpu_model_by_name(Knowledge *knowledge, const char *name, GpuModel *model);

typedef struct {
    const char *key;
    const Row *row;
} GpuName;

typedef VEC(GpuName) GpuNames;

/* Every name and alias, prepared for gpu_model_at(). */
GpuNames gpu_names(Knowledge *knowledge);
/* The length of the longest name that `text` starts with, or 0. Its words may be run together,
 * and it lacks NVIDIA, GeForce and Tesla. */
size_t gpu_model_at(Knowledge *knowledge, GpuNames names, const char *text, GpuModel *model);
/* The known names that are nearest to one that was not found, nearest first. */
StrList gpu_names_near(Knowledge *knowledge, const char *name, size_t count);
