#include "rules/finding.h"

#include <string.h>

Finding *finding_add(Judge *judge, Cause cause, Severity severity, Confidence confidence,
                     const char *subject, const char *summary_format, ...) {
    Finding *finding = ARENA_NEW(judge->arena, Finding);
    va_list arguments;
    va_start(arguments, summary_format);
    *finding = (Finding){.cause = cause,
                         .severity = severity,
                         .confidence = confidence,
                         .subject = subject,
                         .package = judge->component ? judge->component->package : NULL,
                         .summary = str_vformat(judge->arena, summary_format, arguments)};
    va_end(arguments);
    VEC_PUSH(judge->arena, judge->findings, finding);
    return finding;
}

void finding_evidence(Judge *judge, Finding *finding, const char *label, const char *source,
                      const char *text_format, ...) {
    va_list arguments;
    va_start(arguments, text_format);
    const char *text = str_vformat(judge->arena, text_format, arguments);
    va_end(arguments);
    VEC_PUSH(judge->arena, finding->evidence, (Evidence){label, text, source});
}

void finding_remedy(Judge *judge, Finding *finding, Remedy remedy) {
    VEC_PUSH(judge->arena, finding->remedies, remedy);
}

void finding_steps(Judge *judge, Finding *finding, unsigned traits, const char *summary,
                   FixSteps steps) {
    finding_remedy(judge, finding, (Remedy){REMEDY_ADVICE, summary, traits, steps});
}

/* For the rules that do not call finding_steps() yet. */
static FixStep step_of_line(Arena *arena, const char *line) {
    if (str_equal(line, "sudo reboot"))
        return step_restart();
    if (str_starts(line, "sudo "))
        return step_root(str_after(line, " "));
    if (str_starts(line, "export ") && str_count(line, ' ') == 1 && !strpbrk(line, "'\"$"))
        return step_set(arena, str_words(arena, line, " =").items[1], str_after(line, "="));
    return str_starts(line, "wsl.exe") ? step_portable(line) : step_run(line);
}

void finding_advice(Judge *judge, Finding *finding, unsigned traits, const char *summary,
                    const char *command) {
    StrList lines = str_words(judge->arena, command, "\n");
    FixSteps steps = {0};
    FOR_EACH (line, lines)
        VEC_PUSH(judge->arena, steps, step_of_line(judge->arena, *line));
    finding_steps(judge, finding, traits, summary, steps);
}

const char *severity_name(Severity severity) {
    static const char *const names[] = {"error", "warning", "note"};
    return names[severity];
}

const char *confidence_name(Confidence confidence) {
    static const char *const names[] = {"certain", "likely", "possible"};
    return names[confidence];
}
