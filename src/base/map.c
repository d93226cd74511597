#include "base/map.h"

#include <string.h>

struct MapSlot {
    const char *key;
    void *value;
};

uint32_t string_hash(const char *text) {
    uint32_t hash = 5381;
    for (; *text; text++)
        hash = hash * 33 + (unsigned char)*text;
    return hash;
}

/* Eight bytes at a time, since most keys are long paths. */
static size_t key_hash(const char *key) {
    const uint64_t odd = 0x9e3779b97f4a7c15;
    size_t left = strlen(key);
    uint64_t hash = left, word;
    for (; left >= sizeof word; left -= sizeof word, key += sizeof word) {
        memcpy(&word, key, sizeof word);
        hash = (hash ^ hash >> 32 ^ word) * odd;
    }
    hash = (hash ^ hash >> 32 ^ string_hash(key)) * odd;
    return (size_t)(hash >> 32);
}

static struct MapSlot *slot_of(const Map *map, const char *key) {
    size_t index = key_hash(key) & (map->capacity - 1);
    while (map->slots[index].key && strcmp(map->slots[index].key, key) != 0)
        index = (index + 1) & (map->capacity - 1);
    return &map->slots[index];
}

void *map_get(const Map *map, const char *key) {
    return map->count ? slot_of(map, key)->value : NULL;
}

void map_set(Arena *arena, Map *map, const char *key, void *value) {
    if (map->count * 2 >= map->capacity) {
        Map larger = {.count = map->count, .capacity = map->capacity ? map->capacity * 4 : 8};
        larger.slots = arena_array(arena, larger.capacity, sizeof *larger.slots);
        for (size_t i = 0; i < map->capacity; i++)
            if (map->slots[i].key)
                *slot_of(&larger, map->slots[i].key) = map->slots[i];
        *map = larger;
    }
    struct MapSlot *slot = slot_of(map, key);
    map->count += !slot->key;
    *slot = (struct MapSlot){key, value};
}
