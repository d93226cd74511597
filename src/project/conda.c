/* conda's specs, and environment.yml. */
#include "knowledge/planning.h"
#include "packaging/url.h"
#include "packaging/variant.h"
#include "project/listing.h"

#include <string.h>

/* NULL for alternatives and regular expressions. A bare version is taken for its series, which for
 * one of three numbers is itself. */
static const char *specifier_of(Arena *arena, const char *version) {
    StrList clauses = str_words(arena, version, ",");
    FOR_EACH (clause, clauses) {
        size_t length = strlen(*clause), signs = strspn(*clause, "<>=!~");
        while (length > signs && strchr(".*", (*clause)[length - 1]))
            length--;
        const char *bound = str_slice(arena, *clause + signs, length - signs);
        bool starred = (*clause)[length], equal = signs == strspn(*clause, "=");
        bool series = starred || (signs < 2 && version_parse(bound).count < 3);
        if (!*bound)
            *clause = ">=0";
        else if (equal)
            *clause = str_format(arena, "==%s%s", bound, series ? ".*" : "");
        else
            *clause = str_format(arena, "%.*s%s%s", (int)signs, *clause, bound,
                                 starred && **clause == '!' ? ".*" : "");
    }
    Specifier specifier;
    const char *text = str_equal(version, "*") ? "" : str_join(arena, clauses, ",");
    return specifier_parse(arena, text, &specifier) ? NULL : text;
}

/* pytorch[version='>=2', build=cuda*] */
static const char *bracketed(Arena *arena, const char *spec, const char *key) {
    const char *value = str_after(str_after(spec, "["), str_format(arena, "%s=", key));
    if (!value)
        return NULL;
    bool quoted = *value == '\'' || *value == '"';
    return str_slice(arena, value + quoted, strcspn(value + quoted, quoted ? "'\"" : ",]"));
}

/* The version ends at a space or an = that follows one of its own characters. */
static void split_version(Arena *arena, const char *rest, const char **version,
                          const char **build) {
    Buffer text = {arena};
    const char *at = rest;
    for (char last = ','; *at; at++) {
        bool open = strchr("<>=!~,|", last), goes_on = strchr(",|", at[strspn(at, " ")]);
        if (!open && (*at == '=' || (*at == ' ' && !goes_on)))
            break;
        if (*at != ' ')
            buffer_add_bytes(&text, at, 1);
        last = (char)(*at == ' ' ? last : *at);
    }
    *version = buffer_text(&text);
    *build = *at ? str_trim(arena, at + 1) : NULL;
}

void conda_add_spec(Listing *listing, const char *spec, Listed like) {
    enum { LONGEST = 1024 };
    Arena *arena = listing->arena;
    const char *named = str_contains(spec, "::") ? str_after(spec, "::") : spec;
    if (!listing_charge(listing, 2))
        return;
    if (named == spec && url_has_scheme(spec)) {
        listing_unread(listing, like.file, like.line, "installs a package from its URL");
        return;
    }
    size_t length = strcspn(named, " <>=!~[");
    if (!length || strlen(spec) > LONGEST) {
        listing_fail(listing, like.file, like.line, "is not the spec of a conda package");
        return;
    }
    const char *version = NULL, *rest = named + length;
    split_version(arena, str_trim(arena, str_slice(arena, rest, strcspn(rest, "["))), &version,
                  &like.build);
    version = bracketed(arena, rest, "version") ? bracketed(arena, rest, "version") : version;
    like.build = bracketed(arena, rest, "build") ? bracketed(arena, rest, "build") : like.build;
    like.channel = named != spec  ? str_slice(arena, spec, (size_t)(named - spec) - 2)
                   : like.channel ? like.channel
                                  : bracketed(arena, rest, "channel");
    like.name = str_lower(arena, str_slice(arena, named, length));
    like.specifier = specifier_of(arena, version);
    like.conda = true;
    if (str_equal(like.name, "python") && like.specifier && *like.specifier)
        listing->pythons = (Cited){like.specifier, project_file_line(like.file, like.line)};
    listing_add(listing, like);
}

/* conda writes the entries of `pip:` into a requirements file beside this one. */
static void add_pip_section(Listing *listing, const DataNode *section) {
    DataEntries entries = data_entries(section);
    FOR_EACH (entry, entries)
        if (entry->value->text)
            listing_add_pip_lines(listing, entry->value->text,
                                  (Listed){.file = listing->file, .line = entry->line}, 0);
        else
            listing_fail(listing, listing->file, entry->line, "is no requirement");
}

void read_environment(Listing *listing) {
    const ProjectFile *file = listing->file;
    DataEntries entries = data_entries(data_get(file->root, "dependencies"));
    DataEntries variables = data_entries(data_get(file->root, "variables"));
    listing->channels = data_texts(listing->arena, data_get(file->root, "channels"));
    FOR_EACH (entry, entries) {
        const DataNode *pip = data_get(entry->value, "pip");
        if (entry->value->text && !entry->value->is_null)
            conda_add_spec(listing, str_trim(listing->arena, entry->value->text),
                           (Listed){.file = file, .line = entry->line});
        else if (pip)
            add_pip_section(listing, pip);
        else if (!entry->value->is_null)
            listing_unread(listing, file, entry->line, "is neither a package nor pip's list");
    }
    FOR_EACH (variable, variables)
        listing_doubt_variable(listing, variable);
    bool of_one_build = listing->index && variant_of_url(listing->arena, listing->index).kind;
    FOR_EACH (url, listing->extra_indexes)
        of_one_build |= variant_of_url(listing->arena, *url).kind != VARIANT_UNSTATED;
    FOR_EACH (listed, listing->packages)
        listed->has_source = of_one_build && !listed->conda &&
                             is_primary(file->files->source->knowledge, listed->name);
}
