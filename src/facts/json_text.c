#include "facts/json_text.h"

#include "base/secrets.h"
#include "base/utf8.h"

#include <stdlib.h>

static void *allocate(size_t size) {
    void *memory = malloc(size);
    if (!memory)
        out_of_memory();
    return memory;
}

/* Left to itself, jansson drops what it has no room for, and calls sound JSON damaged. Whatever
 * writes JSON links this file, so no front end can forget this. */
__attribute__((constructor)) static void end_when_jansson_lacks_memory(void) {
    json_set_alloc_funcs(allocate, free);
}

json_t *json_text(const char *text) {
    if (!text)
        return json_null();
    Arena *scratch = arena_create();
    text = without_secrets(scratch, text);
    json_t *string = json_string(text);
    string = string ? string : json_string(utf8_repair(scratch, text));
    arena_destroy(scratch);
    return string;
}

void json_set_text(json_t *object, const char *key, const char *text) {
    json_object_set_new(object, key, json_text(text));
}

json_t *json_flag(Flag flag) {
    return flag.state == UNKNOWN ? json_null() : json_boolean(flag.state == YES);
}
