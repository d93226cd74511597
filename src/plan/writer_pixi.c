/* pixi's commands edit the requirements. An index for one package and an override take lines. */
#include "packaging/dependency.h"
#include "plan/writer_managers.h"

#include <string.h>

static bool is_in_pyproject(const ProjectEdit *edit) {
    return str_ends(edit->python.project.file, "pyproject.toml");
}

/* A command can name linux-64, but not a family such as linux. */
static bool command_can_name(ProjectSection section) {
    return !section.platform || str_contains(section.platform, "-");
}

static bool takes_lines(const Addition *addition) {
    return addition->index || !command_can_name(addition->section);
}

static StrList command_for(Arena *arena, const char *fixed, bool conda, ProjectSection section) {
    StrList words = str_words(arena, fixed, " ");
    words_add(arena, &words, conda ? "" : "--pypi");
    words_add_option(arena, &words, "--feature", section.group);
    words_add_option(arena, &words, "--platform", section.platform);
    return words;
}

static void remove_declaration(ProjectEdit *edit, const ProjectPackage *package) {
    StrList words = command_for(edit->arena, "pixi remove --frozen --no-install", package->conda,
                                package->section);
    VEC_PUSH(edit->arena, words, package->name);
    if (command_can_name(package->section))
        edit_run(edit, words);
    else
        edit_line(edit, "# Delete %s from %s.", edit_word(edit->arena, package->name),
                  edit_file_name(edit));
}

static void write_header(ProjectEdit *edit, ProjectSection section, const char *table) {
    Arena *arena = edit->arena;
    edit_line(
        edit, "[%s%s%s%s]", is_in_pyproject(edit) ? "tool.pixi." : "",
        section.group ? str_format(arena, "feature.%s.", edit_word(arena, section.group)) : "",
        section.platform ? str_format(arena, "target.%s.", edit_word(arena, section.platform)) : "",
        table);
}

static void write_entry(ProjectEdit *edit, const Addition *addition, const char *index) {
    Arena *arena = edit->arena;
    StrList fields = {0};
    Dependency dependency = {0};
    const char *rest = addition->requirement + strcspn(addition->requirement, "<>=!~");
    StrList parts = str_words(arena, addition->conda && *rest == '=' ? rest : NULL, "=");
    if (!addition->conda && !dependency_parse_pip(arena, addition->requirement, &dependency))
        rest = specifier_text(arena, dependency.specifier);
    if (parts.count)
        rest = str_format(arena, "%s.*", parts.items[0]);
    VEC_PUSH(arena, fields,
             str_format(arena, "version = %s", edit_string(arena, *rest ? rest : "*")));
    if (parts.count > 1)
        VEC_PUSH(arena, fields,
                 str_format(arena, "build = %s", edit_string(arena, parts.items[1])));
    if (dependency.extras.count)
        VEC_PUSH(
            arena, fields,
            str_format(arena, "extras = [\"%s\"]", str_join(arena, dependency.extras, "\", \"")));
    if (index)
        VEC_PUSH(arena, fields, str_format(arena, "index = %s", edit_string(arena, index)));
    edit_line(edit, "%s = { %s }", edit_word(arena, addition->name), str_join(arena, fields, ", "));
}

static bool go_together(const Addition *a, const Addition *b) {
    return a->conda == b->conda && takes_lines(a) == takes_lines(b) &&
           sections_equal(a->section, b->section);
}

static bool opens_group(const ProjectEdit *edit, const Addition *addition) {
    for (const Addition *earlier = edit->additions.items; earlier < addition; earlier++)
        if (go_together(earlier, addition))
            return false;
    return true;
}

static void write_lines(ProjectEdit *edit) {
    bool overrides = edit->dropped.count, any = edit->find_links;
    StrList unisolated = {0};
    FOR_EACH (addition, edit->additions) {
        overrides |= addition->overrides;
        any |= takes_lines(addition) || addition->no_isolation;
        if (addition->no_isolation)
            VEC_PUSH(edit->arena, unisolated, edit_string(edit->arena, addition->name));
    }
    if (!any && !overrides)
        return;
    edit_begin_lines(edit);
    FOR_EACH (first, edit->additions) {
        if (!takes_lines(first) || !opens_group(edit, first))
            continue;
        write_header(edit, first->section, first->conda ? "dependencies" : "pypi-dependencies");
        FOR_EACH (addition, edit->additions)
            if (go_together(addition, first))
                write_entry(edit, addition, addition->index);
    }
    if (edit->find_links || unisolated.count)
        write_header(edit, (ProjectSection){0}, "pypi-options");
    if (edit->find_links)
        edit_line(edit, "find-links = [{ url = %s }]", edit_string(edit->arena, edit->find_links));
    if (unisolated.count)
        edit_line(edit, "no-build-isolation = [%s]", str_join(edit->arena, unisolated, ", "));
    if (overrides)
        write_header(edit, (ProjectSection){0}, "pypi-options.dependency-overrides");
    FOR_EACH (addition, edit->additions)
        if (addition->overrides)
            write_entry(edit, addition, addition->index);
    FOR_EACH (package, edit->dropped)
        edit_line(edit, "%s = { version = \"*\", env-markers = \"sys_platform == 'never'\" }",
                  edit_word(edit->arena, (*package)->name));
    edit_end_lines(edit);
}

static void run_in_environment(ProjectEdit *edit, const char *fixed, KnownPackages packages) {
    StrList words = str_words(edit->arena, fixed, " ");
    words_add_option(edit->arena, &words, "--environment", edit->python.project.environment);
    FOR_EACH (package, packages)
        VEC_PUSH(edit->arena, words, (*package)->name);
    edit_run(edit, words);
}

void write_for_pixi(ProjectEdit *edit) {
    Arena *arena = edit->arena;
    FOR_EACH (package, edit->deleted)
        remove_declaration(edit, *package);
    size_t commands = 0;
    FOR_EACH (addition, edit->additions) {
        const ProjectPackage *known = addition->known;
        commands += !takes_lines(addition) && opens_group(edit, addition);
        if (known && known->declared && command_can_name(known->section) &&
            sections_equal(known->section, addition->section) &&
            (addition->sheds_extras ||
             (addition->index ? is_in_pyproject(edit) : known->has_source)))
            remove_declaration(edit, known);
    }
    write_lines(edit);
    FOR_EACH (first, edit->additions) {
        if (takes_lines(first) || !opens_group(edit, first))
            continue;
        StrList words = command_for(
            arena, --commands ? "pixi add --frozen --no-install" : "pixi add --no-install",
            first->conda, first->section);
        FOR_EACH (addition, edit->additions)
            if (go_together(addition, first))
                VEC_PUSH(arena, words, addition->requirement);
        edit_run(edit, words);
    }
    /* It does not see that an override has made a package of its lock needless. */
    if (edit->dropped.count)
        run_in_environment(edit, "pixi update --no-install", edit->dropped);
    /* pixi takes out by itself whatever its lock lacks. */
    KnownPackages again = edit->reinstalled;
    FOR_EACH (package, edit->restored)
        VEC_PUSH(arena, again, *package);
    if (!edit->syncs)
        edit_run(edit, str_words(arena, "pixi lock", " "));
    else if (edit->additions.count || edit->deleted.count || edit->removals.count)
        run_in_environment(edit, "pixi install", (KnownPackages){0});
    if (edit->installed && again.count)
        run_in_environment(edit, "pixi reinstall", again);
}
