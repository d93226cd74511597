/* Poetry's commands make every change that Poetry can. It has no overrides. */
#include "plan/arguments.h"
#include "plan/writer_managers.h"

static void remove_declaration(ProjectEdit *edit, const ProjectPackage *package) {
    StrList words = str_words(edit->arena, "poetry remove --lock", " ");
    words_add_option(edit->arena, &words, "--group", package->section.group);
    VEC_PUSH(edit->arena, words, package->name);
    edit_run(edit, words);
}

static void add_source(ProjectEdit *edit, const char *priority, const char *url) {
    StrList words = str_words(edit->arena, "poetry source add", " ");
    words_add_option(edit->arena, &words, "--priority", priority);
    words_add_option(edit->arena, &words, index_name(edit->arena, url), url);
    edit_run(edit, words);
}

static bool go_together(const Addition *a, const Addition *b) {
    return !a->overrides && !b->overrides && sections_equal(a->section, b->section) &&
           (a->index == b->index || str_equal(a->index, b->index));
}

static void add_requirements(ProjectEdit *edit, const Addition *first) {
    Arena *arena = edit->arena;
    StrList words = str_words(arena, "poetry add --lock", " ");
    words_add_option(arena, &words, "--group", first->section.group);
    words_add_option(arena, &words, "--optional", first->section.extra);
    words_add_option(arena, &words, "--source",
                     first->index ? index_name(arena, first->index) : NULL);
    FOR_EACH (addition, edit->additions) {
        if (!go_together(addition, first))
            continue;
        if (addition < first)
            return;
        VEC_PUSH(arena, words, addition_for_any_platform(arena, addition, addition->requirement));
    }
    if (first->index)
        add_source(edit, "explicit", first->index);
    edit_run(edit, words);
}

static void select_section(Arena *arena, StrList *words, ProjectSection section) {
    if (section.extra || section.group)
        strlist_add_unique(arena, words,
                           str_format(arena, "--%s=%s", section.extra ? "extras" : "with",
                                      section.extra ? section.extra : section.group));
}

void write_for_poetry(ProjectEdit *edit) {
    Arena *arena = edit->arena;
    StrList install = str_words(arena, "poetry install --no-root", " ");
    bool changes = edit->deleted.count || edit->restored.count;
    FOR_EACH (step, edit->first) {
        StrList words = installer_arguments(arena, step, false);
        VEC_INSERT(arena, words, 0, "run");
        VEC_INSERT(arena, words, 0, "poetry");
        if (!edit->installed)
            edit_run(edit, words);
    }
    edit_remind_of_python(edit);
    FOR_EACH (package, edit->deleted)
        remove_declaration(edit, *package);
    /* Each command resolves, so an old pin must not be left for a later one to change. */
    FOR_EACH (addition, edit->additions) {
        const ProjectPackage *known = addition->known;
        if (known && known->declared && !addition->overrides &&
            ((known->has_source && !addition->index) || known->has_marker || addition->unbound ||
             addition->sheds_extras || !go_together(addition, edit->additions.items)))
            remove_declaration(edit, known);
    }
    if (edit->find_links)
        add_source(edit, "supplemental", edit->find_links);
    FOR_EACH (addition, edit->additions) {
        if (addition->overrides)
            continue;
        changes = true;
        add_requirements(edit, addition);
        select_section(arena, &install, addition->section);
    }
    FOR_EACH (package, edit->restored)
        select_section(arena, &install, (*package)->section);
    if (changes)
        steps_extend(arena, &edit->written, edit->removals);
    if (changes && edit->syncs)
        edit_run(edit, install);
    edit_run_despite_manager(edit, "Poetry");
}
