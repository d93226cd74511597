/* Look-ups in a Compose file, which its readers share. */
#pragma once

#include "recipe/stage.h"
#include "recipe/yaml.h"

enum { LONGEST_EXTENDS = 8 };

typedef struct {
    const RecipeFile *file;
    Arena *arena;
    Variables variables; /* of .env */
    const DataNode *services;
    bool overridden; /* Compose merges another file over this one */
} Compose;

/* NULL where the node is no scalar. */
const char *compose_text(const Compose *compose, const DataNode *node);
/* NULL where it extends nothing, or a service of another file. */
const DataNode *compose_parent(const Compose *compose, const DataNode *service);
/* A setting of the service or of one that it extends, by a path such as "deploy.resources". */
const DataNode *compose_setting(const Compose *compose, const DataNode *service, const char *path);
/* Whether the node, or a scalar at most `depth` levels below it, matches. */
bool compose_holds(const Compose *compose, const DataNode *node, const char *patterns, int depth);
/* NAME=VALUE of an entry of `environment` or `args`; NULL where it is neither. */
const char *compose_assignment(const Compose *compose, const DataEntry *entry);
/* Applies the lines of a .env file. False where it cannot be read. */
bool compose_read_env_file(const Compose *compose, const char *name, Variables *variables);

/* compose_container.c: applies what the service is started with, and starts it. */
void compose_start(const Compose *compose, const DataNode *service, Stage *stage);
/* compose_resources.c */
Flag compose_reservation(const Compose *compose, const DataEntry *service);
/* Reads the GPUs and the shared memory, once the stage has the service's variables. */
void compose_read_resources(const Compose *compose, const DataNode *service, Stage *stage);
