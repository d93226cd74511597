#include "facts/shape_json.h"

#include "base/secrets.h"
#include "base/variables.h"

#include <string.h>

static const char *read_record(Arena *arena, const Shape *shape, const json_t *json, char *record) {
    if (!json_is_object(json))
        return " is not an object";
    for (const Field *field = shape->fields; field < shape->fields + shape->count; field++) {
        const json_t *member = json_object_get(json, field->key);
        const char *problem = field->required ? " is missing" : NULL;
        if (member && !json_is_null(member))
            problem = shape_read(arena, field->shape, member, record + field->offset);
        if (problem)
            return str_format(arena, ".%s%s", field->key, problem);
    }
    const char *lacking = shape->lacks ? shape->lacks(record) : NULL;
    return lacking ? str_format(arena, ".%s is missing", lacking) : NULL;
}

static const char *read_list(Arena *arena, const Shape *shape, const json_t *json, void *value) {
    if (!json_is_array(json))
        return " is not a list";
    size_t count = json_array_size(json), size = shape->item->size;
    if (count > shape->count)
        return str_format(arena, " has more than %zu items", shape->count);
    AnyList list = {count ? arena_array(arena, count, size) : NULL, count, count};
    for (size_t i = 0; i < count; i++) {
        const char *problem =
            shape_read(arena, shape->item, json_array_get(json, i), list.items + i * size);
        if (problem)
            return str_format(arena, "[%zu]%s", i, problem);
    }
    memcpy(value, &list, sizeof list);
    return NULL;
}

static const char *read_number(const Shape *shape, const json_t *json, void *value) {
    json_int_t number = json_integer_value(json);
    if (!json_is_integer(json) || number < 0 || (shape->size == sizeof(int) && number > INT32_MAX))
        return " is not a whole number in range";
    if (shape->size == sizeof(int))
        *(int *)value = (int)number;
    else
        *(uint64_t *)value = (uint64_t)number;
    return NULL;
}

static const char *read_boolean(const Shape *shape, const json_t *json, void *value) {
    if (shape->kind == SHAPE_BOOL)
        *(bool *)value = json_is_true(json);
    else
        *(Truth *)value = json_is_true(json) ? YES : NO;
    return json_is_boolean(json) ? NULL : " is neither true nor false";
}

static const char *read_name(Arena *arena, const Shape *shape, const char *name, unsigned *value) {
    for (*value = 0; *value < shape->count; ++*value)
        if (str_equal(shape->names[*value], name))
            return NULL;
    return str_format(arena, " is \"%.40s\", which this whycuda does not know",
                      without_secrets(arena, name));
}

static const char *read_arch(Arena *arena, const char *name, Arch *arch) {
    *arch = (Arch){.capability = version_parse(str_after(name, "_")).part[0],
                   .ptx = str_starts(name, "compute_")};
    if (str_ends(name, "a") || str_ends(name, "f"))
        arch->suffix = name[strlen(name) - 1];
    return str_equal(arch_name(arena, *arch), name) ? NULL
                                                    : " is not an architecture such as sm_86";
}

static bool is_variable_name(const char *text) {
    size_t length = variable_name_length(text);
    return length && !text[length];
}

static const char *read_string(Arena *arena, const Shape *shape, const char *text, void *value) {
    if (!text)
        return " is not a string";
    switch (shape->kind) {
    case SHAPE_VERSION:
        *(Version *)value = version_parse(text);
        return *text && str_equal(((Version *)value)->text, text) ? NULL : " is not a version";
    case SHAPE_CAPABILITY:
        *(int *)value = capability_parse(text);
        return *(int *)value ? NULL : " is not a compute capability such as 8.6";
    case SHAPE_ARCH:
        return read_arch(arena, text, value);
    case SHAPE_ENUM:
        return read_name(arena, shape, text, value);
    default:
        *(const char **)value = str_copy(arena, text);
        return !shape->names_variable || is_variable_name(text) ? NULL
                                                                : " is not a variable's name";
    }
}

const char *shape_read(Arena *arena, const Shape *shape, const json_t *json, void *value) {
    switch (shape->kind) {
    case SHAPE_RECORD:
        return read_record(arena, shape, json, value);
    case SHAPE_LIST:
        return read_list(arena, shape, json, value);
    case SHAPE_NUMBER:
        return read_number(shape, json, value);
    case SHAPE_INDEX:
        if (json_integer_value(json) != -1)
            return read_number(shape, json, value);
        *(int *)value = -1;
        return NULL;
    case SHAPE_BOOL:
    case SHAPE_TRUTH:
        return read_boolean(shape, json, value);
    default:
        return read_string(arena, shape, json_string_value(json), value);
    }
}
