/* What an interpreter would import from: its prefix, its version and sys.path. */
#include "base/path.h"
#include "collect/python/python.h"
#include "project/project.h"

#include <errno.h>
#include <string.h>

typedef struct {
    Collector *collector;
    Python *python;
    const char *base;    /* the prefix of the installation that a virtual environment rests on */
    const char *folder;  /* "python3.12" */
    const char *extends; /* the prefix that a passing environment of uv's lies over */
    bool isolated;       /* from the user's and the system's packages */
    bool in_overlay;
    StrList seen;  /* real paths */
    StrList sites; /* the real paths of those whose .pth files were read */
    StrList code;  /* the files that are run at the start */
} Layout;

static bool has(Layout *layout, const char *prefix, const char *name) {
    return tree_exists(layout->collector->tree, path_join(layout->collector->arena, prefix, name));
}

/* The newest lib/pythonX.Y of a prefix that fits the interpreter's name and stated version. */
static const char *library_folder(Layout *layout, const char *prefix, const char *name) {
    Collector *collector = layout->collector;
    Version wanted = version_parse(str_after(name, "python")), best = {0};
    if (wanted.count < 2 && version_known(layout->python->version.value))
        wanted = version_prefix(layout->python->version.value, 2);
    const char *found = NULL;
    StrList folders = tree_glob_in(collector->tree, prefix, "lib/python*.*");
    if (!folders.count)
        folders = tree_glob_in(collector->tree, prefix, "lib64/python*.*");
    FOR_EACH (folder, folders) {
        Version version = version_parse(str_after(path_name(*folder), "python"));
        if (str_equal(path_name(*folder), name))
            return name;
        if (version.count < 2 || version_compare(version, wanted) || version_below(version, best) ||
            !tree_is_directory(collector->tree, *folder))
            continue;
        best = version;
        found = path_name(*folder);
    }
    return found;
}

static void read_virtual_environment(Layout *layout, const char *path, const char *settings) {
    Arena *arena = layout->collector->arena;
    Python *python = layout->python;
    const char *home = str_field(arena, settings, "home", '=');
    const char *version = str_field(arena, settings, "version_info", '=');
    const char *system = str_field(arena, settings, "include-system-site-packages", '=');
    bool uv = str_field(arena, settings, "uv", '=');
    python->prefix = path_parent(arena, path);
    python->kind = uv ? "uv" : "venv";
    python->installer = uv ? INSTALLER_UV : INSTALLER_PIP;
    python->version = (VersionFact){
        version_prefix(
            version_parse(version ? version : str_field(arena, settings, "version", '=')), 3),
        path};
    layout->extends = str_field(arena, settings, "extends-environment", '=');
    layout->base = home ? path_parent(arena, home) : NULL;
    layout->isolated = !system || !str_equal(str_lower(arena, system), "true");
}

static void read_installation(Layout *layout, const char *real_interpreter) {
    Arena *arena = layout->collector->arena;
    Python *python = layout->python;
    const char *home = variables_get(layout->collector->variables, "PYTHONHOME");
    python->prefix = home && *home ? str_slice(arena, home, strcspn(home, ":"))
                                   : path_parent(arena, path_parent(arena, real_interpreter));
    python->kind = str_contains(python->prefix, "pyenv/versions/") ? "pyenv" : "system";
    if (has(layout, python->prefix, "conda-meta")) {
        bool pixi = str_contains(python->prefix, "/.pixi/envs/");
        python->kind = pixi ? "pixi" : "conda";
        python->installer = pixi ? INSTALLER_PIXI : INSTALLER_CONDA;
    }
}

/* virtualenv before version 20, the only kind for Python 2, has no pyvenv.cfg. */
static void read_old_virtualenv(Layout *layout) {
    Collector *collector = layout->collector;
    const char *library =
        str_format(collector->arena, "%s/lib/%s", layout->python->prefix, layout->folder);
    const char *base =
        tree_text(collector->tree, path_join(collector->arena, library, "orig-prefix.txt"));
    if (!base)
        return;
    layout->python->kind = "venv";
    layout->base = str_trim(collector->arena, base);
    layout->isolated = has(layout, library, "no-global-site-packages.txt");
}

static bool add_entry(Layout *layout, const char *path) {
    Collector *collector = layout->collector;
    const char *real = tree_real_path(collector->tree, path);
    if (!real || strlist_contains(layout->seen, real) || !tree_is_directory(collector->tree, real))
        return false;
    VEC_PUSH(collector->arena, layout->seen, real);
    VEC_PUSH(collector->arena, layout->python->search_path,
             path_normalize(collector->arena, tree_absolute(collector->tree, path)));
    return true;
}

bool pth_line_is_code(const char *line) {
    return str_starts(line, "import ") || str_starts(line, "import\t");
}

static void add_site(Layout *layout, const char *site);

/* `uv run --with` joins environments by a line of site.addsitedir("/folder") calls. */
static void add_overlay(Layout *layout, const char *code) {
    StrList pieces = str_split(layout->collector->arena, code, "\"");
    layout->in_overlay = true;
    FOR_EACH (piece, pieces)
        if (**piece == '/')
            add_site(layout, *piece);
    layout->in_overlay = false;
}

static void add_site(Layout *layout, const char *site) {
    Collector *collector = layout->collector;
    Arena *arena = collector->arena;
    const char *real = tree_real_path(collector->tree, site);
    if (!real || strlist_contains(layout->sites, real) || !tree_is_directory(collector->tree, real))
        return;
    VEC_PUSH(arena, layout->sites, real);
    add_entry(layout, site);
    StrList files = tree_glob_in(collector->tree, site, "*.pth");
    FOR_EACH (file, files) {
        bool overlay = !layout->in_overlay && str_ends(*file, "/_uv_ephemeral_overlay.pth");
        StrList lines = str_words(arena, tree_text(collector->tree, *file), "\r\n");
        bool has_code = false;
        FOR_EACH (line, lines)
            if (overlay)
                add_overlay(layout, *line);
            else if (pth_line_is_code(*line))
                has_code = true;
            else if (**line != '#')
                add_entry(layout, path_join(arena, site, str_trim(arena, *line)));
        if (has_code)
            VEC_PUSH(arena, layout->code, *file);
    }
}

static void add_sites_of(Layout *layout, const char *prefix) {
    Arena *arena = layout->collector->arena;
    const char *folder = layout->folder;
    /* Debian's and Red Hat's own Pythons put what pip installs under /usr/local. */
    const char *debian = str_format(arena, "/usr/local/lib/%s/dist-packages", folder);
    const char *shared = str_starts(folder, "python3") ? "/usr/lib/python3/dist-packages" : "";
    if (str_equal(prefix, "/usr") && (has(layout, "", debian) || has(layout, "", shared))) {
        add_site(layout, debian);
        add_site(layout, *shared ? shared : debian);
        add_site(layout, str_format(arena, "/usr/lib/%s/dist-packages", folder));
        return;
    }
    if (str_equal(prefix, "/usr")) {
        add_site(layout, str_format(arena, "/usr/local/lib64/%s/site-packages", folder));
        add_site(layout, str_format(arena, "/usr/local/lib/%s/site-packages", folder));
        add_site(layout, str_format(arena, "/usr/lib64/%s/site-packages", folder));
    }
    add_site(layout, str_format(arena, "%s/lib/%s/site-packages", prefix, folder));
    add_site(layout, str_format(arena, "%s/lib64/%s/site-packages", prefix, folder));
}

static void add_user_site(Layout *layout) {
    Arena *arena = layout->collector->arena;
    Variables variables = layout->collector->variables;
    const char *off = variables_get(variables, "PYTHONNOUSERSITE");
    const char *base = variables_get(variables, "PYTHONUSERBASE"),
               *home = variables_get(variables, "HOME");
    if (!base || !*base)
        base = home ? path_join(arena, home, ".local") : NULL;
    if (base && !(off && *off))
        add_site(layout, str_format(arena, "%s/lib/%s/site-packages", base, layout->folder));
}

static void build_search_path(Layout *layout) {
    Collector *collector = layout->collector;
    const char *listed = variables_get(collector->variables, "PYTHONPATH");
    StrList entries = str_split(collector->arena, listed && *listed ? listed : NULL, ":");
    FOR_EACH (entry, entries)
        add_entry(layout, **entry ? *entry : ".");
    if (layout->base || layout->isolated)
        add_sites_of(layout, layout->python->prefix);
    if (layout->isolated)
        return;
    add_user_site(layout);
    add_sites_of(layout, layout->base ? layout->base : layout->python->prefix);
}

/* Which of several is imported depends on where the standard library stands, so all count. */
static void find_customizations(Layout *layout) {
    static const char *const names[] = {"sitecustomize.py", "sitecustomize/__init__.py",
                                        "usercustomize.py", "usercustomize/__init__.py"};
    Arena *arena = layout->collector->arena;
    StrList folders = layout->python->search_path;
    VEC_DETACH(arena, folders);
    VEC_PUSH(arena, folders,
             str_format(arena, "%s/lib/%s", layout->base ? layout->base : layout->python->prefix,
                        layout->folder));
    FOR_EACH (folder, folders)
        for (size_t i = 0; i < ARRAY_COUNT(names); i++)
            if (!(layout->isolated && *names[i] == 'u') && has(layout, *folder, names[i]))
                VEC_PUSH(arena, layout->code, path_join(arena, *folder, names[i]));
}

static void find_headers(Layout *layout) {
    Collector *collector = layout->collector;
    const char *prefix = layout->base ? layout->base : layout->python->prefix;
    const char *header =
        str_format(collector->arena, "%s/include/%s/Python.h", prefix, layout->folder);
    const char *older = str_format(collector->arena, "include/%sm/Python.h", layout->folder);
    layout->python->has_headers =
        flag_of(has(layout, "", header) || has(layout, prefix, older), header);
}

StrList python_describe(Collector *collector, const char *interpreter, Python *python) {
    Arena *arena = collector->arena;
    interpreter = path_normalize(arena, tree_absolute(collector->tree, interpreter));
    *python = (Python){.interpreter = interpreter};
    Layout layout = {collector, python};
    const char *real = tree_real_path(collector->tree, interpreter);
    if (!real)
        gaps_add(arena, collector->unchecked, interpreter,
                 "it does not exist or leads nowhere, so this environment cannot start");
    python->cannot_start = !real;
    real = real ? real : interpreter;

    const char *path =
        path_join(arena, path_parent(arena, path_parent(arena, interpreter)), "pyvenv.cfg");
    const char *settings = tree_text(collector->tree, path);
    if (settings)
        read_virtual_environment(&layout, path, settings);
    else
        read_installation(&layout, real);
    layout.folder = library_folder(&layout, python->prefix, path_name(real));
    if (!layout.folder && settings)
        layout.folder = library_folder(&layout, python->prefix, "python");
    if (!layout.folder) {
        gaps_add(arena, collector->unchecked, "Python packages",
                 str_format(arena, "%s has no lib/pythonX.Y that can be read", python->prefix));
        return layout.code;
    }
    if (!settings)
        read_old_virtualenv(&layout);
    if (!version_known(python->version.value))
        python->version =
            (VersionFact){version_parse(str_after(layout.folder, "python")), python->prefix};
    build_search_path(&layout);
    find_customizations(&layout);
    find_headers(&layout);
    /* That of `uv run --with` is gone by the time that a fix is run. */
    const char *lasting = layout.extends ? python_in_folder(collector, layout.extends) : NULL;
    if (lasting) {
        python->interpreter = lasting;
        python->prefix = layout.extends;
    }
    project_describe(
        &(RecipeSource){arena, collector->knowledge, collector->tree, collector->unchecked},
        python);
    return layout.code;
}

/* setuptools writes `MAPPING = {'name': '/source/name'}` into a finder module. The result holds
 * names and folders in turn. */
static StrList finder_mapping(Collector *collector, const char *finder) {
    const char *text = str_after(str_after(tree_text(collector->tree, finder), "MAPPING"), "{");
    StrList pieces =
        str_split(collector->arena,
                  text ? str_slice(collector->arena, text, strcspn(text, "}")) : NULL, "'\"");
    StrList mapping = {0};
    for (size_t i = 1; i + 2 < pieces.count; i += 4) {
        VEC_PUSH(collector->arena, mapping, pieces.items[i]);
        VEC_PUSH(collector->arena, mapping, pieces.items[i + 2]);
    }
    return mapping;
}

const char *python_find_module(Collector *collector, const Python *python, const char *name) {
    Arena *arena = collector->arena;
    const char *without_init = NULL;
    FOR_EACH (entry, python->search_path) {
        const char *folder = path_join(arena, *entry, name);
        FileInfo info;
        int error = tree_stat(collector->tree, path_join(arena, folder, "__init__.py"), &info);
        if (!error)
            return folder;
        if (error == EACCES || error == ELOOP)
            gaps_add(arena, collector->unchecked, folder, strerror(error));
        if (!without_init && tree_exists(collector->tree, path_join(arena, folder, "version.py")))
            without_init = folder;
    }
    const char *pattern = str_format(arena, "__editable___%s*_finder.py", name);
    FOR_EACH (entry, python->search_path) {
        StrList finders = tree_glob_in(collector->tree, *entry, pattern);
        FOR_EACH (finder, finders) {
            StrList mapping = finder_mapping(collector, *finder);
            for (size_t i = 0; i < mapping.count; i += 2)
                if (str_equal(mapping.items[i], name))
                    return mapping.items[i + 1];
        }
    }
    return without_init;
}

StrList python_editable_folders(Collector *collector, const char *finder) {
    StrList mapping = finder_mapping(collector, finder), folders = {0};
    for (size_t i = 1; i < mapping.count; i += 2)
        VEC_PUSH(collector->arena, folders, mapping.items[i]);
    return folders;
}
