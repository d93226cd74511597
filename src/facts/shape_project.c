#include "facts/shape.h"

static const char *project_lacks(const void *record) {
    const Project *project = record;
    return project->manager && !project->file ? "file" : NULL;
}

/* clang-format off */
#define RECORD ProjectSection
static const Shape section_shape = RECORD_SHAPE(NULL,
    FIELD("member", member, text_shape),
    FIELD("extra", extra, text_shape),
    FIELD("group", group, text_shape),
    FIELD("platform", platform, text_shape));
#undef RECORD

#define RECORD Demand
static const Shape demand_shape = RECORD_SHAPE(NULL,
    REQUIRED("by", by, text_shape),
    REQUIRED("specifier", specifier, text_shape));
#undef RECORD

static const Shape demands_shape = LIST_SHAPE(demand_shape, MANY_ITEMS);

#define RECORD ProjectPackage
static const Shape project_package_shape = RECORD_SHAPE(NULL,
    REQUIRED("name", name, text_shape),
    FIELD("release", release, text_shape),
    FIELD("conda", conda, bool_shape),
    FIELD("declared", declared, bool_shape),
    FIELD("has_source", has_source, bool_shape),
    FIELD("has_marker", has_marker, bool_shape),
    FIELD("section", section, section_shape),
    FIELD("extras", extras, texts_shape),
    FIELD("chooses", chooses, text_shape),
    FIELD("demands", demands, demands_shape));
#undef RECORD

static const Shape project_packages_shape = LIST_SHAPE(project_package_shape, MANY_ITEMS);

static const Shape manager_shape = ENUM_SHAPE(Manager,
    [MANAGER_NONE] = NULL,
    [MANAGER_UV] = "uv",
    [MANAGER_POETRY] = "poetry",
    [MANAGER_PIXI] = "pixi",
    [MANAGER_CONDA] = "conda",
    [MANAGER_PYLOCK] = "pylock");

#define RECORD Project
const Shape project_shape = RECORD_SHAPE(project_lacks,
    FIELD("manager", manager, manager_shape),
    FIELD("file", file, text_shape),
    FIELD("environment", environment, text_shape),
    FIELD("member", member, text_shape),
    FIELD("platform", platform, text_shape),
    FIELD("oldest_python", oldest_python, version_shape),
    FIELD("packages", packages, project_packages_shape));
#undef RECORD
/* clang-format on */
