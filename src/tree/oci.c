/* OCI image layouts, and the manifest.json of `docker save`. */
#include "base/path.h"
#include "tree/formats.h"

#include <jansson.h>
#include <string.h>

enum { MOST_LAYERS = 512, MOST_DESCRIPTORS = 256 };

#ifdef __aarch64__
#define OWN_ARCHITECTURE "arm64"
#else
#define OWN_ARCHITECTURE "amd64"
#endif

typedef struct {
    const char *config;
    StrList layers;
} Manifest;

bool is_image_layout(Tree *layout) {
    return tree_exists(layout, "/oci-layout") ||
           (!tree_exists(layout, "/etc") &&
            str_contains(tree_text(layout, "/manifest.json"), "\"Layers\""));
}

static void release_json(void *json) {
    json_decref(json);
}

static json_t *load(Opening *opening, Tree *layout, const char *path) {
    const char *text = path ? tree_text(layout, path) : NULL;
    json_t *json = text ? json_loads(text, 0, NULL) : NULL;
    if (json)
        arena_adopt(opening->scratch, release_json, json);
    else
        unpacking_fail(opening->unpacking, text ? "has a damaged %s" : "lacks %s",
                       path ? path : "a manifest or a configuration");
    return json;
}

static const char *text_of(const json_t *object, const char *key) {
    return json_string_value(json_object_get(object, key));
}

static const char *blob_of(Opening *opening, const json_t *descriptor) {
    Arena *arena = opening->scratch;
    const char *digest = text_of(descriptor, "digest");
    return digest ? str_format(arena, "blobs/%s", str_replace(arena, digest, ":", "/")) : NULL;
}

static Manifest docker_manifest(Opening *opening, Tree *layout) {
    const json_t *all = load(opening, layout, "manifest.json"), *first = json_array_get(all, 0);
    const json_t *layers = json_object_get(first, "Layers");
    Manifest manifest = {text_of(first, "Config")};
    opening->pack->has_others = opening->pack->has_rivals = json_array_size(all) > 1;
    for (size_t i = 0; i < json_array_size(layers); i++)
        VEC_PUSH(opening->scratch, manifest.layers, json_string_value(json_array_get(layers, i)));
    return manifest;
}

typedef struct {
    Opening *opening;
    Tree *layout;
    Map seen; /* the blobs of manifests and indexes */
    const json_t *chosen;
    int merit; /* of the chosen one */
    size_t images;
} Choice;

static bool type_is_one_of(const json_t *descriptor, const char *oci, const char *docker) {
    const char *type = text_of(descriptor, "mediaType");
    return !type || str_ends(type, oci) || str_ends(type, docker);
}

/* Signatures, attestations and other artifacts have manifests too. Only an image's configuration
 * is sure to name its platform. Of equals, the first is taken. */
static void consider_manifest(Choice *choice, const json_t *manifest) {
    const json_t *descriptor = json_object_get(manifest, "config");
    if (!descriptor || json_object_get(manifest, "artifactType") ||
        !type_is_one_of(descriptor, ".oci.image.config.v1+json", ".container.image.v1+json"))
        return;
    const char *blob = blob_of(choice->opening, descriptor);
    const json_t *config = blob && tree_exists(choice->layout, blob)
                               ? load(choice->opening, choice->layout, blob)
                               : NULL;
    const char *system = text_of(config, "os"), *architecture = text_of(config, "architecture");
    if (str_equal(architecture, "unknown") || str_equal(architecture, ""))
        return;
    int merit = 1 + 2 * str_equal(system, "linux") + str_equal(architecture, OWN_ARCHITECTURE);
    choice->images++;
    if (merit >= choice->merit)
        choice->opening->pack->has_rivals = merit == choice->merit;
    if (merit > choice->merit) {
        choice->chosen = manifest;
        choice->merit = merit;
    }
}

/* An index may also list other indexes, types that must be ignored, and platforms whose blobs were
 * not copied. */
static void consider_index(Choice *choice, const json_t *index) {
    Opening *opening = choice->opening;
    const json_t *manifests = json_object_get(index, "manifests");
    for (size_t i = 0; i < json_array_size(manifests) && !opening->unpacking->problem; i++) {
        const json_t *each = json_array_get(manifests, i);
        const char *blob = blob_of(opening, each);
        bool nested = type_is_one_of(each, ".oci.image.index.v1+json", ".manifest.list.v2+json");
        bool image = type_is_one_of(each, ".oci.image.manifest.v1+json", ".manifest.v2+json");
        if (!blob || !(nested || image) || !tree_exists(choice->layout, blob) ||
            map_get(&choice->seen, blob) || choice->seen.count == MOST_DESCRIPTORS)
            continue;
        map_set(opening->scratch, &choice->seen, blob, choice);
        const json_t *json = load(opening, choice->layout, blob);
        consider_index(choice, json);
        consider_manifest(choice, json);
    }
}

static Manifest oci_manifest(Opening *opening, Tree *layout) {
    Choice choice = {opening, layout};
    consider_index(&choice, load(opening, layout, "index.json"));
    /* Beside an index that names no image, `docker save` still has its own list. */
    if (!choice.chosen && tree_exists(layout, "/manifest.json"))
        return docker_manifest(opening, layout);
    opening->pack->has_others = choice.images > 1;
    const json_t *json = choice.chosen;
    Manifest manifest = {blob_of(opening, json_object_get(json, "config"))};
    const json_t *layers = json_object_get(json, "layers");
    for (size_t i = 0; i < json_array_size(layers); i++) {
        const json_t *layer = json_array_get(layers, i);
        const char *type = text_of(layer, "mediaType"), *blob = blob_of(opening, layer);
        FileInfo info;
        if (str_contains(type, "encrypted"))
            unpacking_fail(opening->unpacking, "is encrypted");
        if (type && !str_contains(type, "tar"))
            unpacking_fail(opening->unpacking, "has a layer of the unsupported type %s", type);
        if (blob && tree_stat(layout, blob, &info) == 0 &&
            (json_int_t)info.size < json_integer_value(json_object_get(layer, "size")))
            unpacking_fail(opening->unpacking, "has a truncated layer, %s", blob);
        VEC_PUSH(opening->scratch, manifest.layers, blob);
    }
    return manifest;
}

static void read_command(Arena *arena, const json_t *config, Pack *pack) {
    static const char *const keys[] = {"Entrypoint", "Cmd"};
    const char *folder = text_of(config, "WorkingDir"), *user = text_of(config, "User");
    pack->folder = folder && *folder ? str_copy(arena, folder) : NULL;
    pack->user = user && *user ? str_copy(arena, user) : NULL;
    for (size_t key = 0; key < ARRAY_COUNT(keys); key++) {
        const json_t *words = json_object_get(config, keys[key]);
        for (size_t i = 0; i < json_array_size(words); i++) {
            const char *word = json_string_value(json_array_get(words, i));
            if (word && (*word || pack->command.count))
                VEC_PUSH(arena, pack->command, str_copy(arena, word));
        }
    }
}

static void read_configuration(Opening *opening, const json_t *json) {
    Arena *arena = opening->unpacking->arena;
    const char *system = text_of(json, "os");
    if (system && !str_equal(system, "linux"))
        unpacking_fail(opening->unpacking, "is an image for %s, which is not supported", system);
    read_command(arena, json_object_get(json, "config"), opening->pack);
    const json_t *settings = json_object_get(json_object_get(json, "config"), "Env");
    Map named = {0};
    /* Of two settings of one name, the later holds. */
    for (size_t i = json_array_size(settings); i-- > 0;) {
        const char *setting = json_string_value(json_array_get(settings, i));
        if (!str_contains(setting, "="))
            continue;
        char *name = str_slice(opening->scratch, setting, strcspn(setting, "="));
        if (!map_get(&named, name))
            VEC_PUSH(arena, opening->pack->variables, str_copy(arena, setting));
        map_set(opening->scratch, &named, name, name);
    }
}

/* A folder that takes the place of a link does so before its whiteouts, which would otherwise empty
 * the folder that the link led to. */
static void apply_layer(Opening *opening, Members members, TreeNode *root) {
    FOR_EACH (member, members) {
        bool is_folder = member->node && member->node->type == FILE_DIRECTORY;
        const TreeNode *lower = is_folder ? node_find(root, member->path) : NULL;
        if (lower && lower->type == FILE_LINK)
            node_place(opening->unpacking, root, member->path, NULL);
    }
    tar_apply(opening, members, root, true);
}

static ByteSpan open_layer(Opening *opening, Tree *layout, const char *path) {
    File file;
    if (!path || tree_open(layout, path, &file) != 0) {
        unpacking_fail(opening->unpacking, "lacks the layer %s", path ? path : "that it lists");
        return (ByteSpan){0};
    }
    return file.content.bytes
               ? file.content
               : span_of_descriptor(opening->unpacking, file.descriptor, file.info.size);
}

TreeNode *oci_read(Opening *opening, Tree *layout) {
    Unpacking *unpacking = opening->unpacking;
    Manifest manifest = tree_exists(layout, "/oci-layout") ? oci_manifest(opening, layout)
                                                           : docker_manifest(opening, layout);
    read_configuration(opening, load(opening, layout, manifest.config));
    if (manifest.layers.count > MOST_LAYERS)
        unpacking_fail(unpacking, "has more layers than the limit of %d", MOST_LAYERS);
    /* All are opened first, so that a missing one is told at once, and the total size is known. */
    ByteSpan *spans = arena_array(opening->scratch, manifest.layers.count, sizeof *spans);
    for (size_t i = 0; i < manifest.layers.count && !unpacking->problem; i++)
        spans[i] = open_layer(opening, layout, manifest.layers.items[i]);
    TreeNode *root = node_create(unpacking->arena, FILE_DIRECTORY, 0755);
    for (size_t i = 0; i < manifest.layers.count && !unpacking->problem; i++) {
        Members *read = map_get(&opening->layers, tree_real_path(layout, manifest.layers.items[i]));
        if (read)
            apply_layer(opening, *read, root);
        else if (spans[i].size)
            apply_layer(opening, tar_read(opening, span_decompressed(unpacking, spans[i]), false),
                        root);
    }
    return root;
}
