/* Compose files: the services, and the image of each. */
#include "recipe/compose.h"
#include "base/path.h"

#include <string.h>

/* `args` is a mapping, or a list of NAME=VALUE. One without a value is taken from .env. */
static Variables build_arguments(const Compose *compose, const DataNode *node) {
    Variables arguments = {0};
    DataEntries entries = data_entries(node);
    FOR_EACH (entry, entries) {
        const char *assignment = compose_assignment(compose, entry);
        const char *value = str_after(assignment, "=");
        if (value && *value &&
            (!is_unknown(value) || is_unknown(compose_text(compose, entry->value))))
            assign_variable(compose->arena, &arguments, assignment);
    }
    return arguments;
}

static const char *read_build(const Compose *compose, const DataNode *build, Stage *stage) {
    Arena *arena = compose->arena;
    RecipeFile file = *compose->file;
    const DataNode *written = data_get(build, "dockerfile_inline");
    const char *context = compose_text(compose, build->text ? build : data_get(build, "context"));
    const char *name = compose_text(compose, data_get(build, "dockerfile")), *text = NULL,
               *error = NULL;
    file.context = path_normalize(arena, path_join(arena, file.context, context ? context : "."));
    name = name ? name : "Dockerfile";
    if (written && written->text) {
        text = recipe_charge(&file, strlen(written->text))
                   ? str_replace(arena, written->text, "$$", "$")
                   : "";
    } else {
        file.path = path_normalize(arena, path_join(arena, file.context, name));
        error = recipe_file_read(&file, &text);
    }
    if (!error)
        error = dockerfile_read(&file, text, written ? written->line + 1 : 1,
                                build_arguments(compose, data_get(build, "args")),
                                compose_text(compose, data_get(build, "target")), stage);
    return error ? str_format(arena, "%s builds from %s, which %s",
                              recipe_line(compose->file, build->line),
                              str_replace(arena, name, UNKNOWN_MARK, "$"), error)
                 : NULL;
}

static Stage read_image(const Compose *compose, const DataEntry *service) {
    const DataNode *build = compose_setting(compose, service->value, "build");
    const DataNode *image = compose_setting(compose, service->value, "image");
    const char *source = recipe_line(compose->file, service->line);
    Stage stage = {.image.base = {service->key, source}, .workdir = "/"};
    assign_variable(compose->arena, &stage.kept,
                    unknown_assignment(compose->arena, "NVIDIA_VISIBLE_DEVICES"));
    if (!build && image && image->text)
        return stage_from_image(compose->file, (Word){compose_text(compose, image), image->line});
    const char *error = build ? read_build(compose, build, &stage)
                              : str_format(compose->arena, "%s names no image", source);
    if (error)
        gaps_add(compose->arena, compose->file->source->unchecked,
                 str_format(compose->arena, "the service %s", service->key), error);
    return stage;
}

static void read_service(const Compose *compose, const DataEntry *service, Target *target) {
    Stage stage = read_image(compose, service);
    RecipeImage *image = &stage.image;
    image->service = service->key;
    image->reserves_gpu = compose_reservation(compose, service);
    if (image->reserves_gpu.state != YES && !stage.meant_for_gpu)
        return;
    compose_start(compose, service->value, &stage);
    compose_read_resources(compose, service->value, &stage);
    stage.other_processor |=
        compose_holds(compose, compose_setting(compose, service->value, "platform"), "*/arm*", 0);
    stage.meant_for_gpu = true;
    stage_finish(compose->file->source, &stage, target);
}

static bool has_override(const RecipeFile *file) {
    return matches_any(path_name(file->path), "compose.y*ml docker-compose.y*ml") &&
           tree_glob_in(file->source->tree, file->context, "*compose.override.y*ml").count;
}

const char *compose_read(const RecipeFile *file, const char *text, Target *target) {
    Arena *arena = file->source->arena;
    const DataNode *root = NULL;
    const char *error = yaml_read(arena, text, &root);
    if (error)
        return error;
    Compose compose = {file, arena, {0}, data_get(root, "services"), has_override(file)};
    compose_read_env_file(&compose, ".env", &compose.variables);
    DataEntries services = data_entries(compose.services);
    if (!services.count || !services.items[0].key)
        return "defines no services";
    if (services.count > MOST_STAGES)
        return str_format(arena, "has more than %d services", MOST_STAGES);
    FOR_EACH (service, services)
        if (service->key)
            read_service(&compose, service, target);
    FOR_EACH (entry, root->entries)
        if (!recipe_lists(file, "compose-section", entry->key))
            gaps_add(arena, file->source->unchecked,
                     str_equal(entry->key, "include") ? "included files" : "a section",
                     str_format(arena, "%s is not followed", recipe_line(file, entry->line)));
    if (compose.overridden)
        gaps_add(arena, file->source->unchecked, "the override file",
                 "Compose merges it over this one; check the output of `docker compose config`");
    if (!target->recipe.images.count)
        gaps_add(arena, file->source->unchecked, "the services",
                 "none reserves a GPU or asks for CUDA by name");
    return NULL;
}
