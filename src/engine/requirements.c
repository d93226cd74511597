#include "engine/requirements.h"

#include "base/path.h"
#include "engine/tables.h"
#include "packaging/url.h"
#include "plan/asked.h"

#include <string.h>

enum { MOST_FILES = 64, DEEPEST = 16, MOST_LINES = 10000, LONGEST_QUOTE = 300 };

typedef struct {
    const char *path;
    bool limits;
    int depth;
} File;

static const char *refusal(Arena *arena, const char *text, const char *problem) {
    size_t length = strnlen(text, LONGEST_QUOTE + 1);
    /* A long one is left out whole, since a cut could part a secret from what marks it. */
    return length > LONGEST_QUOTE
               ? str_format(arena, "cannot use the requirement: %s", problem)
               : str_format(arena, "cannot use the requirement '%s': %s", text, problem);
}

static const char *take_wish(Requirements *requirements, Wishes *wishes, const Asked *asked) {
    if (asked->assumes_latest_patch)
        gaps_add(requirements->arena, &requirements->remarks, "python_full_version",
                 "the markers are read for the latest patch release of this Python");
    return asked->kind == ASKED_WISH ? wishes_merge(requirements->arena, wishes, asked->wish)
                                     : NULL;
}

const char *requirements_add(Requirements *requirements, const char *operand) {
    Arena *arena = requirements->arena;
    Asked asked;
    const char *problem = asked_read(arena, operand, requirements->sites, &asked);
    if (!problem && asked.kind == ASKED_PROJECT)
        problem = "it is neither a package's name nor a wheel; a requirements file goes after -r";
    if (!problem && asked.wish.variant.kind > VARIANT_CUDA && !asked.wish.wheel)
        problem = "that build cannot use an NVIDIA GPU; only a CUDA tag, such as +cu126, can be "
                  "planned for";
    if (problem)
        return refusal(arena, operand, problem);
    return wish_name_of(arena, asked.package)
               ? take_wish(requirements, &requirements->wishes, &asked)
               : wish_unknown(arena, asked.package);
}

static const char *read_requirement(Requirements *requirements, const PipLine *line, File file) {
    Arena *arena = requirements->arena;
    Asked asked;
    const char *problem = asked_read(arena, line->requirement, requirements->sites, &asked);
    if (problem)
        return refusal(arena, line->text,
                       line->unset ? str_format(arena, "%s is not set", line->unset) : problem);
    /* What a variable stands for is often a token, and is not to be printed. */
    bool has_variable = str_contains(line->text, "${");
    if (has_variable && asked.wish.url) {
        asked.wish.url = NULL;
        gaps_add(arena, &requirements->remarks, asked.wish.text,
                 "its URL holds a variable, so the commands take the same build from its index");
    }
    if (file.limits)
        return take_wish(requirements, &requirements->limits, &asked);
    if (asked.kind == ASKED_WISH && str_equal(asked.package, "onnxruntime"))
        gaps_add(
            arena, &requirements->remarks, "onnxruntime",
            "it is the CPU's package, and writes over onnxruntime-gpu; replace it in the file");
    if (asked.kind == ASKED_PROJECT)
        strlist_add_unique(arena, &requirements->projects,
                           has_variable ? str_copy(arena, line->text) : asked.package);
    else if (asked.kind == ASKED_GPU_OTHER)
        strlist_add_unique(arena, &requirements->gpu_packages, asked.package);
    else if (asked.kind == ASKED_OTHER)
        strlist_add_unique(arena, &requirements->packages, asked.package);
    return take_wish(requirements, &requirements->wishes, &asked);
}

static const char *read_file(Requirements *requirements, File file);

static const char *include(Requirements *requirements, const PipLine *line, PipOption option,
                           File from) {
    Arena *arena = requirements->arena;
    const char *name = option.value;
    if (str_starts(name, "file:///"))
        name = str_format(arena, "/%s", str_join(arena, url_segments(arena, name), "/"));
    if (url_has_scheme(name))
        return str_format(arena,
                          "'%s' is on the network, which whycuda does not use; download the file "
                          "and name the copy",
                          line->text);
    if (line->unset && str_contains(name, "${"))
        return str_format(arena, "cannot follow '%s': %s is not set", line->text, line->unset);
    const char *path = path_join(arena, path_parent(arena, from.path), name);
    return read_file(requirements,
                     (File){str_copy(arena, path), option.kind == PIP_CONSTRAINTS, from.depth + 1});
}

static bool forbids_wheel_of_wish(Arena *arena, const char *list) {
    StrList names = str_words(arena, str_lower(arena, list), ",");
    FOR_EACH (name, names)
        if (str_equal(*name, ":all:") || wish_name_of(arena, str_replace(arena, *name, "_", "-")))
            return true;
    return false;
}

static const char *read_option(Requirements *requirements, PipLine line, PipOption option,
                               File file) {
    Arena *arena = requirements->arena;
    if (strlen(line.text) > LONGEST_WISH)
        return str_format(arena, "its options are longer than the limit of %d characters",
                          LONGEST_WISH);
    if (option.kind == PIP_INCLUDE || option.kind == PIP_CONSTRAINTS)
        return include(requirements, &line, option, file);
    line.text = str_copy(arena, line.text);
    line.unset = line.unset ? str_copy(arena, line.unset) : NULL;
    option.value = str_copy(arena, option.value ? option.value : "");
    if (option.kind == PIP_PRE)
        gaps_add(arena, &requirements->remarks, "--pre",
                 "pip may take a pre-release, and the plan is of releases only");
    if (option.kind == PIP_NO_BINARY && forbids_wheel_of_wish(arena, option.value))
        gaps_add(arena, &requirements->remarks, "--no-binary",
                 "pip would look for source to compile, and the plan is of wheels");
    return indexes_add(arena, &requirements->indexes, &line, option, &requirements->remarks);
}

static const char *read_line(Requirements *requirements, const PipLine *line, File file) {
    requirements->lines += line->options.count ? line->options.count : 1;
    if (requirements->lines > MOST_LINES)
        return str_format(requirements->arena, "there are more requirements than the limit of %d",
                          MOST_LINES);
    const char *problem = line->problem;
    if (!problem && line->requirement)
        return read_requirement(requirements, line, file);
    FOR_EACH (option, line->options)
        problem = problem ? problem : read_option(requirements, *line, *option, file);
    return problem;
}

static const char *read_lines(Requirements *requirements, const char *text, File file) {
    PipFile lines = {text, requirements->variables};
    const char *problem = NULL;
    for (bool more = true; more && !problem;) {
        Arena *scratch = arena_create();
        PipLine line;
        more = pip_file_next(scratch, &lines, &line);
        problem = more ? read_line(requirements, &line, file) : NULL;
        if (problem && !requirements->located)
            problem =
                str_format(requirements->arena, "%s:%zu: %s", file.path, line.number, problem);
        requirements->located = problem != NULL;
        arena_destroy(scratch);
    }
    return problem;
}

static const char *read_file(Requirements *requirements, File file) {
    if (++requirements->files > MOST_FILES || file.depth > DEEPEST)
        return str_format(requirements->arena,
                          "a file includes itself, or there are more requirements than the limit "
                          "of %d files, %d deep",
                          MOST_FILES, DEEPEST);
    Arena *content = arena_create();
    const char *text = NULL, *problem = text_file_read(content, file.path, &text);
    problem =
        problem ? str_copy(requirements->arena, problem) : read_lines(requirements, text, file);
    arena_destroy(content);
    return problem;
}

const char *requirements_read(Requirements *requirements, const char *path) {
    return read_file(requirements, (File){path});
}

static void state_others(Requirements *requirements, StrList names, size_t most, const char *why) {
    Arena *arena = requirements->arena;
    size_t count = names.count;
    names.count = count > most ? most : count;
    if (count)
        gaps_add(arena, &requirements->others,
                 count > most ? str_format(arena, "%s and %zu more", str_join(arena, names, ", "),
                                           count - most)
                              : str_enumerate(arena, names),
                 why);
}

const char *requirements_finish(Requirements *requirements) {
    enum { MOST_NAMED = 5, MOST_NAMED_THAT_MATTER = 40 };
    Arena *arena = requirements->arena;
    bool needs_torch = false;
    FOR_EACH (wish, requirements->wishes)
        needs_torch |= wish_is_companion(wish);
    if (needs_torch && !wishes_find(requirements->wishes, "torch"))
        VEC_PUSH(arena, requirements->wishes, (Wish){"torch", .text = "torch"});
    const char *problem = NULL;
    FOR_EACH (limit, requirements->limits)
        if (!problem && wishes_find(requirements->wishes, limit->name))
            problem = wishes_merge(arena, &requirements->wishes, *limit);
    state_others(requirements, requirements->gpu_packages, MOST_NAMED_THAT_MATTER,
                 "not in the tables, and may need or bring other GPU builds than those planned; "
                 "run `whycuda` once the whole file is installed");
    state_others(requirements, requirements->projects, MOST_NAMED_THAT_MATTER,
                 "what a project requires is known only once pip has built it");
    state_others(requirements, requirements->packages, MOST_NAMED,
                 "not in the tables; install the rest of the file after the plan");
    return problem ? problem
                   : indexes_resolve(arena, &requirements->indexes, requirements->wishes,
                                     &requirements->source, &requirements->remarks);
}
