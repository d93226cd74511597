#include "plan/requests.h"

#include "knowledge/extensions.h"

#include <string.h>

bool requests_name_build(Knowledge *knowledge, PackageRequests requests) {
    FOR_EACH (request, requests)
        if (follows_primary(knowledge, request->name) &&
            (request->variant.kind || request->from_pypi))
            return true;
    return false;
}

const PackageRequest *requests_find(PackageRequests requests, const char *name) {
    FOR_EACH (request, requests)
        if (str_equal(request->name, name))
            return request;
    return NULL;
}

const char *request_name_of(Knowledge *knowledge, const char *name) {
    const char *meant = planning_fact(knowledge, PLANNING_MEANS, name);
    name = meant ? meant : name;
    return strlist_contains(planned_frameworks(knowledge), name) || is_companion(knowledge, name)
               ? name
               : NULL;
}

static bool is_slip(const char *typed, const char *known) {
    size_t length = strlen(known), at = 0;
    while (known[at] && typed[at] == known[at])
        at++;
    bool swapped = known[at] && typed[at] && typed[at] == known[at + 1] &&
                   typed[at + 1] == known[at] && str_equal(typed + at + 2, known + at + 2);
    return swapped || (length > 4 && str_distance(typed, known) == 1);
}

const char *request_misspelt(Knowledge *knowledge, const char *name) {
    Arena *arena = knowledge_arena(knowledge);
    StrList lists[] = {planned_frameworks(knowledge), planned_companions(knowledge)};
    for (size_t i = 0; i < ARRAY_COUNT(lists); i++)
        FOR_EACH (known, lists[i])
            if (is_slip(name, *known))
                return str_format(
                    arena, "unknown package '%s'; did you mean '%s'? If not, ask for '%s>=0'", name,
                    *known, name);
    return NULL;
}

bool request_is_beyond_tables(Knowledge *knowledge, const char *name, Specifier specifier) {
    Extensions all = extensions_of(knowledge, name);
    FOR_EACH (extension, all)
        if (specifier_contains(knowledge_arena(knowledge), specifier, &extension->version))
            return false;
    return all.count && !follows_primary(knowledge, name);
}

const char *request_too_long(Arena *arena, const char *name) {
    return str_format(arena, "what is asked of %s is longer than the limit of %d characters", name,
                      LONGEST_REQUEST);
}

/* What two requests for one package disagree on, or NULL. */
static const char *difference(const PackageRequest *a, const PackageRequest *b) {
    if (version_compare(a->variant.cuda, b->variant.cuda) != 0)
        return "CUDA versions";
    if (a->variant.kind && b->variant.kind && a->variant.kind != b->variant.kind)
        return "builds";
    /* Two distributions of one framework are one request, and may each be a wheel. */
    bool rivals = a->wheel && b->wheel && str_equal(a->wheel->name, b->wheel->name);
    return rivals && !str_contains(a->text, b->text) ? "wheels" : NULL;
}

static void narrow(Knowledge *knowledge, PackageRequest *earlier, PackageRequest request) {
    Arena *arena = knowledge_arena(knowledge);
    FOR_EACH (clause, request.specifier)
        VEC_PUSH(arena, earlier->specifier, *clause);
    if (!earlier->variant.kind || request.variant.cuda.count > earlier->variant.cuda.count)
        earlier->variant = request.variant;

    if (request.wheel &&
        !(earlier->wheel && planning_fact(knowledge, PLANNING_NO_CODE, request.wheel->name))) {
        earlier->wheel = request.wheel;
        earlier->url = request.url;
    }
    earlier->from_pypi |= request.from_pypi;
    earlier->text = str_format(arena, "%s with %s", earlier->text, request.text);
}

const char *requests_merge(Knowledge *knowledge, PackageRequests *requests,
                           PackageRequest request) {
    Arena *arena = knowledge_arena(knowledge);
    FOR_EACH (earlier, *requests) {
        if (!str_equal(earlier->name, request.name))
            continue;
        if (str_equal(earlier->text, request.text))
            return NULL;
        if (difference(earlier, &request))
            return str_format(arena, "'%s' and '%s' name different %s", earlier->text, request.text,
                              difference(earlier, &request));
        if (strlen(earlier->text) + strlen(request.text) > LONGEST_REQUEST)
            return request_too_long(arena, request.name);
        narrow(knowledge, earlier, request);
        return NULL;
    }
    VEC_PUSH(arena, *requests, request);
    return NULL;
}
