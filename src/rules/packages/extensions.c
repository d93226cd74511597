/* Compiled extensions that were built against another torch, CUDA or C++ ABI. */
#include "rules/packages/stack.h"
#include "rules/rules.h"

/* The first library that it cannot load. One that lies in a wheel, the package may load itself. */
static const Library *lacking_library(const Extension *extension) {
    FOR_EACH (library, extension->missing) {
        bool in_wheel = false;
        FOR_EACH (other, library->others)
            in_wheel |= other->same_soname && str_contains(other->path, "/nvidia/");
        if (!in_wheel)
            return library;
    }
    return NULL;
}

static bool fails(const Extension *extension) {
    return extension->undefined.count || lacking_library(extension);
}

static bool equal_but_for_digits(const char *a, const char *b) {
    for (;; a++, b++) {
        while (is_digit(*a))
            a++;
        while (is_digit(*b))
            b++;
        if (*a != *b || !*a)
            return *a == *b;
    }
}

/* Some packages ship a module for each torch release, and pick one as they are imported. */
static bool has_working_variant(const Component *torch, const Extension *extension) {
    FOR_EACH (other, torch->extensions)
        if (!fails(other) && equal_but_for_digits(other->module.path, extension->module.path))
            return true;
    return false;
}

static const char *abi_name(Truth cxx11) {
    return cxx11 == YES ? "the C++11 ABI" : "the old C++ ABI";
}

static const char *fault_of(Judge *judge, const Component *torch, const Extension *extension) {
    Arena *arena = judge->arena;
    const Library *lacking = lacking_library(extension);
    const char *title = component_title(arena, torch);
    if (lacking && lacking->own)
        return str_format(arena, "was built against a torch that has %s, and %s has not",
                          lacking->name, title);
    if (lacking)
        return str_format(arena, "was built for another CUDA than %s: it needs %s", title,
                          lacking->name);
    if (extension->cxx11_abi && torch->cxx11_abi && extension->cxx11_abi != torch->cxx11_abi)
        return str_format(arena, "was built with %s, and %s with %s",
                          abi_name(extension->cxx11_abi), title, abi_name(torch->cxx11_abi));
    return str_format(arena, "was built against another torch: it uses symbols that %s lacks",
                      title);
}

static void report(Judge *judge, const Component *torch, const Extension *extension) {
    Arena *arena = judge->arena;
    const Library *lacking = lacking_library(extension);
    Finding *finding = finding_add(
        judge, lacking && !lacking->own ? CAUSE_LIBRARY_MISSING : CAUSE_EXTENSION_ABI_MISMATCH,
        SEVERITY_ERROR, CERTAIN, extension->package, "%s %s", extension->package,
        fault_of(judge, torch, extension));
    finding->before_gpu = true;
    finding_evidence(judge, finding, lacking ? "missing" : "undefined", extension->module.path,
                     "%s", lacking ? lacking->name : extension->undefined.items[0]);
    finding_evidence(judge, finding, "torch", torch->version.source, "%s",
                     torch->release ? torch->release : "of unknown version");
    finding_remedy(
        judge, finding,
        (Remedy){.kind = REMEDY_REBUILD,
                 .summary = str_format(
                     arena, "Install the build of %s for this torch, or compile it again",
                     extension->package),
                 .packages = str_words(arena, extension->package, "")});
}

void judge_extensions(Judge *judge) {
    const Component *torch = target_component(&judge->facts->target, "torch");
    StrList reported = {0};
    if (!torch)
        return;
    FOR_EACH (extension, torch->extensions) {
        if (!fails(extension) || strlist_contains(reported, extension->package) ||
            has_working_variant(torch, extension))
            continue;
        VEC_PUSH(judge->arena, reported, extension->package);
        report(judge, torch, extension);
    }
}
