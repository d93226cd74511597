#include "knowledge/gpus.h"

#include "base/gpu_code.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

Architecture architecture_of(Knowledge *knowledge, int capability) {
    const Row *row = table_find(knowledge_table(knowledge, "architectures.tsv"), "capability",
                                capability_text(knowledge_arena(knowledge), capability));
    const char *open = row_text(row, "open_modules");
    return (Architecture){.generation = row_text(row, "generation"),
                          .first_cuda = row_version(row, "first_cuda"),
                          .last_cuda = row_version(row, "last_cuda"),
                          .first_driver = row_version(row, "first_driver"),
                          .last_driver = row_version(row, "last_driver"),
                          .last_cudnn = row_version(row, "last_cudnn"),
                          .open_modules = str_equal(open, "no")         ? OPEN_UNUSABLE
                                          : str_equal(open, "optional") ? OPEN_OPTIONAL
                                          : str_equal(open, "required") ? OPEN_REQUIRED
                                                                        : OPEN_UNKNOWN,
                          .jetson = str_equal(row_text(row, "kind"), "jetson")};
}

bool architecture_dropped_by(Architecture architecture, Version driver) {
    /* On Windows a last branch lives on under higher numbers: R470 reached 475. */
    enum { WITHIN_BRANCH = 5 };
    return version_known(architecture.last_driver) &&
           driver.part[0] > architecture.last_driver.part[0] + WITHIN_BRANCH;
}

int capability_of_chip(Knowledge *knowledge, const char *chip) {
    Table table = knowledge_table(knowledge, "architectures.tsv");
    size_t longest = 0;
    int capability = 0;
    FOR_EACH (row, table) {
        StrList chips = str_words(knowledge_arena(knowledge), row_text(row, "chips"), " ");
        FOR_EACH (known, chips) {
            size_t length = strlen(*known);
            if (length > longest && str_starts(chip, *known) && !is_digit(chip[length])) {
                longest = length;
                capability = capability_parse(row_text(row, "capability"));
            }
        }
    }
    return capability;
}

static GpuModel model_of_row(Knowledge *knowledge, const Row *row) {
    static const char *const classes[] = {NULL, "geforce", "workstation", "datacenter", "jetson"};
    GpuModel model = {.name = row_text(row, "name"),
                      .chip = row_text(row, "chip"),
                      .first_driver = row_version(row, "first_driver")};
    model.capabilities = str_words(knowledge_arena(knowledge), row_text(row, "capability"), " ");
    if (model.capabilities.count == 1)
        model.capability = capability_parse(model.capabilities.items[0]);
    for (size_t i = 0; i < ARRAY_COUNT(classes); i++)
        if (str_equal(row_text(row, "class"), classes[i]))
            model.gpu_class = (GpuClass)i;
    if (!version_known(model.first_driver))
        model.first_driver = architecture_of(knowledge, model.capability).first_driver;
    return model;
}

/* Lower-case runs of letters or digits, each followed by a space, less the words that say
 * nothing: "NVIDIA GeForce RTX3090Ti" becomes "rtx 3090 ti ". */
static const char *name_key(Arena *arena, const char *name) {
    static const char *const fillers[] = {"nvidia", "geforce", "tesla", "corporation"};
    char *key = arena_alloc(arena, strlen(name) * 2 + 1), *end = key;
    while (*name) {
        bool (*same_kind)(char) = is_digit(*name) ? is_digit : is_letter;
        char *word = end;
        while (same_kind(*name))
            *end++ = to_lower(*name++);
        *end = '\0';
        name += word == end;
        for (size_t i = 0; i < ARRAY_COUNT(fillers); i++)
            if (str_equal(word, fillers[i]))
                end = word;
        if (end > word)
            *end++ = ' ';
        *end = '\0';
    }
    return key;
}

/* People drop the series ("3090", "1080 Ti") or get it wrong ("GTX 3090"). */
static const char *without_series(const char *key) {
    return (str_starts(key, "rtx ") || str_starts(key, "gtx ")) && is_digit(key[4]) ? key + 4 : key;
}

/* How well a known name fits the start of the asked one; 0 for not at all. */
static size_t name_score(const char *asked, const char *known, bool geforce) {
    if (str_starts(asked, known))
        return strlen(known) * 2 + 1;
    if (geforce && str_starts(without_series(asked), without_series(known)))
        return (strlen(without_series(known)) + (size_t)(without_series(asked) - asked)) * 2;
    return 0;
}

static const Row *row_by_name(Knowledge *knowledge, const char *name) {
    Arena *arena = arena_create(); /* a paste may ask for thousands of names */
    Table table = knowledge_table(knowledge, "gpus.tsv");
    const char *asked = name_key(arena, name);
    const Row *best = NULL;
    size_t best_score = 0;
    FOR_EACH (row, table) {
        StrList names = str_words(arena, row_text(row, "aliases"), ",");
        VEC_PUSH(arena, names, row_text(row, "name"));
        FOR_EACH (known, names) {
            bool geforce = str_starts(*known, "GeForce");
            size_t score = name_score(asked, name_key(arena, *known), geforce);
            if (score > best_score) {
                best_score = score;
                best = row;
            }
        }
    }
    arena_destroy(arena);
    return best;
}

static int capability_by_name(Arena *arena, const char *name) {
    const char *key = name_key(arena, name);
    if (!str_starts(key, "sm ") && !str_starts(key, "compute "))
        return name[strspn(name, "0123456789.")] ? 0 : capability_parse(name);
    const char *digits = name + strcspn(name, "0123456789");
    if (strchr(digits, '.'))
        return capability_parse(digits);
    long number = strtol(digits, NULL, 10);
    return number >= 10 && number < 1000 ? (int)number : 0;
}

GpuModel gpu_model_of_capability(Knowledge *knowledge, int capability) {
    Arena *arena = knowledge_arena(knowledge);
    GpuModel model = {.name = arch_name(arena, (Arch){.capability = capability}),
                      .capability = capability,
                      .first_driver = architecture_of(knowledge, capability).first_driver};
    VEC_PUSH(arena, model.capabilities, capability_text(arena, capability));
    return model;
}

bool gpu_model_by_name(Knowledge *knowledge, const char *name, GpuModel *model) {
    int capability = capability_by_name(knowledge_arena(knowledge), name);
    if (capability) {
        *model = gpu_model_of_capability(knowledge, capability);
        return true;
    }
    const Row *row = row_by_name(knowledge, name);
    if (row)
        *model = model_of_row(knowledge, row);
    return row != NULL;
}

GpuNames gpu_names(Knowledge *knowledge) {
    Arena *arena = knowledge_arena(knowledge);
    Table table = knowledge_table(knowledge, "gpus.tsv");
    GpuNames names = {0};
    FOR_EACH (row, table) {
        StrList spellings = str_words(arena, row_text(row, "aliases"), ",");
        VEC_PUSH(arena, spellings, row_text(row, "name"));
        FOR_EACH (spelling, spellings) {
            const char *key = name_key(arena, *spelling);
            VEC_PUSH(arena, names, (GpuName){key, row});
            if (str_starts(*spelling, "GeForce") && without_series(key) != key)
                VEC_PUSH(arena, names, (GpuName){without_series(key), row});
        }
    }
    return names;
}

/* "L40Sx4" is an L40S and a count, but "GTX 950 A100" is no GTX 950A. */
static bool ends_name(const char *text, size_t length) {
    const char *next = text + length;
    if (is_digit(next[-1]))
        return !is_digit(*next);
    if (is_digit(*next))
        return length < 2 || is_letter(next[-2]) || is_digit(next[-2]);
    return !is_letter(*next) || (to_lower(*next) == 'x' && is_digit(next[1]));
}

static size_t key_length_in(const char *key, const char *text) {
    size_t length = 0;
    for (; key[0] && key[1]; key++)
        if (*key == ' ')
            length += strspn(text + length, " \t-_.(");
        else if (*key != to_lower(text[length++]))
            return 0;
    return length && ends_name(text, length) ? length : 0;
}

size_t gpu_model_at(Knowledge *knowledge, GpuNames names, const char *text, GpuModel *model) {
    const Row *best = NULL;
    size_t longest = 0;
    FOR_EACH (name, names) {
        size_t length = key_length_in(name->key, text);
        if (length > longest) {
            longest = length;
            best = name->row;
        }
    }
    if (best)
        *model = model_of_row(knowledge, best);
    return longest;
}

bool gpu_model_by_pci_id(Knowledge *knowledge, unsigned device_id, GpuModel *model) {
    const char *id = str_format(knowledge_arena(knowledge), "%04x", device_id);
    const Row *row = table_find(knowledge_table(knowledge, "pci.tsv"), "id", id);
    if (!row)
        return false;
    *model = model_of_row(knowledge, row);
    GpuModel named;
    if (model->name && gpu_model_by_name(knowledge, model->name, &named)) {
        model->gpu_class = named.gpu_class;
        if (named.capability == model->capability)
            model->first_driver = named.first_driver;
    }
    if (!model->name)
        model->name = model->chip;
    return true;
}

StrList gpu_names_near(Knowledge *knowledge, const char *name, size_t count) {
    Arena *arena = knowledge_arena(knowledge);
    Table table = knowledge_table(knowledge, "gpus.tsv");
    const char *asked = name_key(arena, name);
    size_t *distances = arena_array(arena, table.count, sizeof *distances);
    for (size_t i = 0; i < table.count; i++) {
        const char *key = name_key(arena, row_text(&table.items[i], "name"));
        distances[i] = str_distance(asked, is_digit(*asked) ? without_series(key) : key);
    }
    StrList nearest = {0};
    while (nearest.count < count && nearest.count < table.count) {
        size_t best = 0;
        for (size_t i = 1; i < table.count; i++)
            best = distances[i] <= distances[best] ? i : best; /* later rows are newer models */
        distances[best] = SIZE_MAX;
        VEC_PUSH(arena, nearest, row_text(&table.items[best], "name"));
    }
    return nearest;
}
