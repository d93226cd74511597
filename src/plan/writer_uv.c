/* uv's commands edit the requirements. An index for one package and an override take lines. */
#include "plan/writer_managers.h"

#include <string.h>

static StrList command_for(Arena *arena, const char *fixed, ProjectSection section) {
    StrList words = str_words(arena, fixed, " ");
    words_add_option(arena, &words, "--package", section.member);
    words_add_option(arena, &words, "--optional", section.extra);
    words_add_option(arena, &words, "--group", section.group);
    return words;
}

/* The index decides the build, and without its tag the release is found on macOS too. */
static const char *requirement_of(Arena *arena, const Addition *addition) {
    const char *text = addition->requirement;
    return addition->index ? str_slice(arena, text, strcspn(text, "+")) : text;
}

static void remove_declaration(ProjectEdit *edit, const ProjectPackage *package) {
    StrList words = command_for(edit->arena, "uv remove --frozen", package->section);
    VEC_PUSH(edit->arena, words, package->name);
    edit_run(edit, words);
}

/* `uv add` would keep an old source, pin or extra, and put its requirement beside one that has a
 * marker.
 */
static void remove_declarations(ProjectEdit *edit) {
    FOR_EACH (package, edit->deleted)
        remove_declaration(edit, *package);
    FOR_EACH (addition, edit->additions) {
        const ProjectPackage *known = addition->known;
        if (!known || !known->declared)
            continue;
        bool loses_source = known->has_source && !addition->index;

        if (loses_source || known->has_marker || addition->unbound || addition->sheds_extras ||
            is_library_wheel(addition))
            remove_declaration(edit, known);
        if (loses_source && known->section.extra)
            edit_line(edit, "# If [tool.uv.sources] still has one of %s for this extra, delete it.",
                      edit_word(edit->arena, addition->name));
    }
}

static void write_list(ProjectEdit *edit, const char *key, StrList items) {
    FOR_EACH (item, items)
        *item = edit_string(edit->arena, *item);
    if (items.count)
        edit_line(edit, "%s = [%s]", key, str_join(edit->arena, items, ", "));
}

static void write_sources(ProjectEdit *edit, StrList indexes) {
    Arena *arena = edit->arena;
    edit_line(edit, "[tool.uv.sources]");
    FOR_EACH (addition, edit->additions) {
        const char *extra = addition->section.extra;
        if (addition->index)
            edit_line(edit, "%s = [{ index = \"%s\",%s marker = \"sys_platform != 'darwin'\" }]",
                      edit_word(arena, addition->name), index_name(arena, addition->index),
                      extra && !addition->section.member
                          ? str_format(arena, " extra = %s,", edit_string(arena, extra))
                          : "");
    }
    FOR_EACH (url, indexes)
        edit_line(edit, "[[tool.uv.index]]\nname = \"%s\"\nurl = %s\nexplicit = true",
                  index_name(arena, *url), edit_string(arena, *url));
}

static void write_settings(ProjectEdit *edit) {
    Arena *arena = edit->arena;
    StrList overrides = {0}, unisolated = {0}, indexes = {0}, links = {0};
    FOR_EACH (addition, edit->additions) {
        if (addition->overrides)
            VEC_PUSH(arena, overrides,
                     str_replace(arena,
                                 addition_for_any_platform(arena, addition,
                                                           requirement_of(arena, addition)),
                                 "\"", "'"));
        if (addition->no_isolation)
            VEC_PUSH(arena, unisolated, addition->name);
        if (addition->index)
            strlist_add_unique(arena, &indexes, addition->index);
    }
    FOR_EACH (package, edit->dropped)
        VEC_PUSH(arena, overrides,
                 str_format(arena, "%s; sys_platform == 'never'", (*package)->name));
    if (edit->find_links)
        VEC_PUSH(arena, links, edit->find_links);
    bool has_settings = overrides.count || unisolated.count || links.count;
    if (!has_settings && !indexes.count)
        return;
    edit_begin_lines(edit);
    if (has_settings)
        edit_line(edit, "[tool.uv]");
    write_list(edit, "override-dependencies", overrides);
    write_list(edit, "no-build-isolation-package", unisolated);
    write_list(edit, "find-links", links);
    if (indexes.count)
        write_sources(edit, indexes);
    edit_end_lines(edit);
}

static bool opens_section(const ProjectEdit *edit, const Addition *addition) {
    for (const Addition *earlier = edit->additions.items; earlier < addition; earlier++)
        if (sections_equal(earlier->section, addition->section))
            return false;
    return true;
}

/* Only the last command resolves. Returns whether it has synced too. */
static bool add_requirements(ProjectEdit *edit) {
    Arena *arena = edit->arena;
    size_t sections = 0;
    FOR_EACH (addition, edit->additions)
        sections += opens_section(edit, addition);
    bool syncs = edit->syncs && sections == 1 && !edit->removals.count &&
                 !edit->reinstalled.count && !edit->restored.count;
    FOR_EACH (addition, edit->additions) {
        if (!opens_section(edit, addition))
            continue;
        StrList words = command_for(arena,
                                    --sections ? "uv add --frozen"
                                    : syncs    ? "uv add"
                                               : "uv add --no-sync",
                                    addition->section);
        FOR_EACH (each, edit->additions)
            if (sections_equal(each->section, addition->section))
                VEC_PUSH(arena, words,
                         addition_for_any_platform(arena, each, requirement_of(arena, each)));
        edit_run(edit, words);
    }
    return syncs;
}

static void select_section(Arena *arena, StrList *words, ProjectSection section) {
    if (section.member)
        strlist_add_unique(arena, words, "--all-packages");
    if (section.extra || section.group)
        strlist_add_unique(arena, words,
                           str_format(arena, "--%s=%s", section.extra ? "extra" : "group",
                                      section.extra ? section.extra : section.group));
}

/* Without --inexact it would take out the packages of any extra that is not named. */
static void sync(ProjectEdit *edit) {
    Arena *arena = edit->arena;
    StrList words = str_words(arena, "uv sync --inexact", " ");
    FOR_EACH (addition, edit->additions)
        select_section(arena, &words, addition->section);
    FOR_EACH (package, edit->restored)
        select_section(arena, &words, (*package)->section);
    FOR_EACH (package, edit->reinstalled) {
        select_section(arena, &words, (*package)->section);
        words_add_option(arena, &words, "--reinstall-package", (*package)->name);
    }
    FOR_EACH (package, edit->restored)
        words_add_option(arena, &words, "--reinstall-package", (*package)->name);
    FOR_EACH (step, edit->reinstalls)
        if (step->how.no_cache)
            strlist_add_unique(arena, &words, "--no-cache");
    edit_run(edit, words);
}

void write_for_uv(ProjectEdit *edit) {
    edit_remind_of_python(edit);
    remove_declarations(edit);
    write_settings(edit);
    if (add_requirements(edit))
        return;
    if (!edit->additions.count && (edit->deleted.count || edit->dropped.count))
        edit_run(edit, str_words(edit->arena, "uv lock", " "));
    steps_extend(edit->arena, &edit->written, edit->removals);
    if (edit->syncs)
        sync(edit);
}
