#include "plan/installer.h"

#include "base/path.h"
#include "plan/candidate.h"

/* No escape serves both cmd.exe and PowerShell, so what would end the quotes or run within them
 * goes. */
static const char *for_double_quotes(Arena *arena, const char *text) {
    static const char *const active[] = {"\"", "`", "\n", "\r", "\u201c", "\u201d", "\u201e"};
    for (size_t i = 0; i < ARRAY_COUNT(active); i++)
        text = str_replace(arena, text, active[i], "");
    return str_replace(arena, text, "$(", "_(");
}

const char *script_quote(const Script *script, const char *word) {
    const char *quoted = str_shell_quote(script->arena, word);
    /* cmd.exe knows no single quotes, and PowerShell takes double ones too. */
    if (platform_is_windows(&script->host->platform) && !str_equal(quoted, word))
        return str_format(script->arena, "\"%s\"", for_double_quotes(script->arena, word));
    return quoted;
}

static const char *words(const Script *script, StrList list) {
    StrList safe = {0};
    FOR_EACH (word, list)
        VEC_PUSH(script->arena, safe, script_quote(script, *word));
    return str_join(script->arena, safe, " ");
}

static void add(Script *script, const char *start, StrList operands, const char *options) {
    VEC_PUSH(script->arena, script->commands,
             str_format(script->arena, "%s %s%s%s", start, words(script, operands),
                        options ? " " : "", options ? options : ""));
}

static bool is_plain_windows_path(Arena *arena, const char *path) {
    const char *slashed = str_replace(arena, path, "\\", "/");
    return str_equal(str_shell_quote(arena, slashed), slashed);
}

const char *script_interpreter(const Script *script) {
    const char *path = script->python.interpreter;
    /* PowerShell takes a quoted word for a string, not for a program. */
    if (path && platform_is_windows(&script->host->platform) &&
        is_plain_windows_path(script->arena, path))
        return path;
    return path ? script_quote(script, path) : "python";
}

/* The environments of uv and pixi have no pip. */
static const char *pip(const Script *script, const char *verb) {
    const Python *python = &script->python;
    if (python->installer != INSTALLER_UV && python->installer != INSTALLER_PIXI)
        return str_format(script->arena, "%s -m pip %s%s", script_interpreter(script), verb,
                          str_equal(verb, "uninstall") ? " -y" : "");
    bool pixi = python->installer == INSTALLER_PIXI;
    const char *interpreter = python->interpreter ? script_interpreter(script)
                              : pixi              ? ".pixi/envs/default"
                                                  : NULL;
    return str_format(script->arena, "%suv pip %s%s%s", pixi ? "pixi exec " : "", verb,
                      interpreter ? " --python " : "", interpreter ? interpreter : "");
}

void script_pip_install(Script *script, StrList requirements, const char *options) {
    bool manifest = script->python.installer == INSTALLER_PIXI && !options;
    add(script, manifest ? "pixi add --pypi" : pip(script, "install"), requirements, options);
}

void script_pip_uninstall(Script *script, StrList names) {
    add(script, pip(script, "uninstall"), names, NULL);
}

static const char *conda(const Script *script, const char *verb) {
    const char *prefix = script->python.prefix;
    return str_format(script->arena, "conda %s%s%s", verb, prefix ? " -p " : "",
                      prefix ? script_quote(script, prefix) : "");
}

static const char *conda_platform(const Platform *platform) {
    return platform_is_windows(platform) ? "win-64" : platform->arm ? "linux-aarch64" : "linux-64";
}

void script_conda_install(Script *script, StrList specs, const char *options, Version cuda) {
    Arena *arena = script->arena;
    const Host *host = script->host;
    if (script->python.installer == INSTALLER_PIXI) {
        /* `platform add` would keep the platform without CUDA, for which there is no solution. */
        if (version_known(cuda))
            VEC_PUSH(arena, script->commands,
                     str_format(arena, "pixi workspace platform edit %s --cuda %d.0",
                                conda_platform(&host->platform), cuda.part[0]));
        add(script, "pixi add", specs, NULL);
        return;
    }
    /* The solver refuses CUDA builds where it sees no driver, as on a login node. */
    bool driver_unseen = host->described || host->platform.slurm || host->platform.container;
    const char *start = conda(script, "install");
    if (version_known(cuda) && driver_unseen && !platform_is_windows(&host->platform))
        start = str_format(arena, "CONDA_OVERRIDE_CUDA=%s %s", cuda.text, start);
    add(script, start, specs, options);
}

void script_conda_remove(Script *script, StrList names) {
    bool pixi = script->python.installer == INSTALLER_PIXI;
    add(script, pixi ? "pixi remove" : conda(script, "remove --force"), names, NULL);
}

/* The newest of ranges such as "2.7" and "3.5-3.8", which are in order. */
static Version newest_python(StrList ranges) {
    const char *last = ranges.items[ranges.count - 1];
    return version_parse(str_contains(last, "-") ? str_after(last, "-") : last);
}

void script_new_environment(Script *script, StrList pythons) {
    Arena *arena = script->arena;
    Installer installer = script->python.installer;
    Version version = newest_python(pythons);
    const char *folder = str_format(arena, "py%s-env", version.text), *commands = NULL;
    bool windows = platform_is_windows(&script->host->platform);
    /* uv fetches no Python before 3.8. */
    if (installer == INSTALLER_UV && version_below(version, version_of(3, 8, -1)))
        installer = INSTALLER_CONDA;
    script->python = (Python){.installer = installer};
    if (installer == INSTALLER_PIXI) {
        commands = str_format(arena, "pixi init %s\ncd %s\npixi add python=%s", folder, folder,
                              version.text);
    } else if (installer == INSTALLER_CONDA) {
        script->python.prefix = str_format(arena, "./%s", folder);
        script->python.interpreter =
            str_format(arena, windows ? "%s\\python" : "%s/bin/python", folder);
        commands = str_format(arena, "conda create -p ./%s -c conda-forge python=%s pip", folder,
                              version.text);
    } else {
        script->python.interpreter =
            str_format(arena, windows ? "%s\\Scripts\\python.exe" : "%s/bin/python", folder);
        commands = installer == INSTALLER_UV
                       ? str_format(arena, "uv venv --python %s %s", version.text, folder)
                       : str_format(arena, "%s%s -m venv %s", windows ? "py -" : "python",
                                    version.text, folder);
    }
    StrList lines = str_words(arena, commands, "\n");
    FOR_EACH (line, lines)
        VEC_PUSH(arena, script->commands, *line);
}

static const char *site_packages(const Python *python) {
    FOR_EACH (entry, python->search_path)
        if (python->prefix && path_within(*entry, python->prefix) && str_ends(*entry, "-packages"))
            return *entry;
    return NULL;
}

void script_prepend_libraries(Script *script, StrList folders) {
    Arena *arena = script->arena;
    const char *site = site_packages(&script->python);
    Buffer value = {arena};
    bool asks_python = false;
    FOR_EACH (folder, folders) {
        bool known = site || **folder == '/';
        asks_python |= !known;
        buffer_format(&value, "%s%s%s", value.length ? ":" : "", known ? "" : "\"$site\"/",
                      str_shell_quote(arena, site ? path_join(arena, site, *folder) : *folder));
    }
    if (asks_python)
        VEC_PUSH(
            arena, script->commands,
            str_format(arena,
                       "site=$(%s -c 'import sysconfig; print(sysconfig.get_path(\"platlib\"))')",
                       script_interpreter(script)));
    VEC_PUSH(arena, script->commands,
             str_format(arena, "export LD_LIBRARY_PATH=%s\"${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}\"",
                        buffer_text(&value)));
}

const char *wheel_folder(Arena *arena, LibraryKind kind, Version cuda) {
    /* From CUDA 13 on, the toolkit's wheels lose their suffix and share a folder. */
    if (str_equal(library_wheel(arena, kind, cuda), kind.wheel))
        return str_format(arena, "nvidia/cu%d/lib", cuda.part[0]);
    const char *name = str_after(kind.wheel, "nvidia-");
    if (!name)
        return str_format(arena, "%s/lib", kind.id);
    return str_format(arena, "nvidia/%s/lib", str_replace(arena, name, "-", "_"));
}

const char *cudnn_ceiling(Arena *arena, Version last) {
    return str_format(arena, "<%d.%d", last.part[0], last.part[1] + 1);
}

const char *variable_command(Arena *arena, const Host *host, const char *name, const char *value) {
    if (platform_is_windows(&host->platform))
        return str_format(arena, "set \"%s=%s\"", name,
                          value ? for_double_quotes(arena, value) : "");
    return value ? str_format(arena, "export %s=%s", name, str_shell_quote(arena, value))
                 : str_format(arena, "unset %s", name);
}
