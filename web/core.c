/* What the page calls: a request in JSON, and a reply in JSON. web/types.d.ts describes both.
 * worker.js makes a new instance for each request, so nothing is ever freed. */
#include "engine/check.h"
#include "engine/explain.h"
#include "facts/json_text.h"
#include "project/project.h"
#include "report/json.h"
#include "report/report.h"
#include "tree/filter.h"

#include <errno.h>
#include <jansson.h>
#include <sys/klog.h>

#define EXPORTED(name) __attribute__((export_name(name)))
#define IMPORTED(name) __attribute__((import_module("page"), import_name(name)))

/* Each fills in at most `size` bytes and returns their count: 0 at the end, -1 for a failure. */
IMPORTED("read_request") int read_request(void *data, size_t size);
IMPORTED("read_report") int read_report(void *data, size_t size);
/* Adds a line of the report, as it was read, to the reply. */
IMPORTED("add_line") void add_line(double number, const char *text);
IMPORTED("reply") void reply(const char *json);
IMPORTED("refuse") void refuse(const char *problem);

/* A page has no machine to examine. The linker puts this in place of the two functions that would,
 * and so drops all that only they need. */
static _Noreturn void no_machine(void) {
    stop_for_bug("a page cannot examine a machine", "it was asked to");
}

// NOLINTBEGIN: the linker and the C library choose these names and types
void __wrap_check_collect(void *source, Variables variables, Facts *facts) {
    (void)source, (void)variables, (void)facts;
    no_machine();
}

void __wrap_check_probe(Check *check, Facts *facts) {
    (void)check, (void)facts;
    no_machine();
}

/* A page has no files, and so no project. */
void __wrap_project_describe(const RecipeSource *source, Python *python) {
    (void)source, (void)python;
}

bool __wrap_project_is_named(const RecipeSource *source, const char *given,
                             ProjectQuestion *question) {
    (void)source, (void)given, (void)question;
    return false;
}

const char *__wrap_project_requirements(const RecipeSource *source, ProjectQuestion question,
                                        const Platform *platform, Version usual,
                                        ProjectRequirements *requirements) {
    (void)source, (void)question, (void)platform, (void)usual, (void)requirements;
    no_machine();
}

/* Emscripten's C library declares this and lacks it. */
int klogctl(int action, char *buffer, int size) {
    (void)action, (void)buffer, (void)size;
    errno = ENOSYS;
    return -1;
}
// NOLINTEND

/* A page has zlib, but no libarchive. */
struct archive *filter_open(Unpacking *unpacking, Codec codec, Feed *feed) {
    (void)codec, (void)feed;
    unpacking_fail(unpacking, "is compressed, and this page reads only gzip; unpack it first");
    return NULL;
}

int64_t filter_read(Unpacking *unpacking, struct archive *filter, void *data, size_t size) {
    (void)unpacking, (void)filter, (void)data, (void)size;
    return -1;
}

void filter_close(Unpacking *unpacking, struct archive *filter) {
    (void)unpacking, (void)filter;
}

static size_t pull_request(void *data, size_t size, void *unused) {
    (void)unused;
    return (size_t)read_request(data, size);
}

static int pull_report(void *unused, void *data, size_t size, size_t *got) {
    (void)unused;
    int count = read_report(data, size);
    *got = count > 0 ? (size_t)count : 0;
    return count < 0 ? EIO : 0;
}

/* NULL where it is absent or empty. */
static const char *field(const json_t *request, const char *key) {
    const char *text = json_string_value(json_object_get(request, key));
    return text && *text ? text : NULL;
}

static StrList list_field(Arena *arena, const json_t *request, const char *key) {
    const json_t *array = json_object_get(request, key);
    StrList list = {0};
    for (size_t i = 0; i < json_array_size(array); i++)
        VEC_PUSH(arena, list, json_string_value(json_array_get(array, i)));
    return list;
}

static MachineChoice machine_of(Arena *arena, const json_t *request) {
    return (MachineChoice){list_field(arena, request, "gpus"), field(request, "driver")};
}

/* Each of these replies and returns NULL, or returns why it cannot. */

static const char *answer_explain(Arena *arena, const json_t *request) {
    ExplainRequest asked = {field(request, "name"), .check.machine = machine_of(arena, request)};
    Intake intake;
    const char *problem = intake_read(arena, pull_report, NULL, &intake);
    if (problem)
        return str_format(arena, "%s %s", field(request, "name"), problem);
    Diagnosis diagnosis;
    problem = explain_intake(arena, &asked, &intake, &diagnosis);
    if (problem)
        return problem;
    FOR_EACH (line, intake.lines)
        add_line((double)line->number, line->text);
    reply(report_write((Report){REPORT_EXPLAIN, .diagnosis = &diagnosis}, "all",
                       (Page){.text = {arena}}));
    return NULL;
}

static const char *answer_plan(Arena *arena, const json_t *request) {
    PlanRequest asked = {.requirements = list_field(arena, request, "packages"),
                         .machine = machine_of(arena, request),
                         .python = field(request, "python"),
                         .os = field(request, "os"),
                         .cpu = field(request, "cpu"),
                         .installer = field(request, "installer")};
    if (!asked.machine.gpus.count)
        return "name the GPU to plan for";
    PlanAnswer answer;
    const char *problem = engine_plan(arena, &asked, &answer);
    if (!problem)
        reply(report_write((Report){REPORT_PLAN, .plan = &answer}, "all", (Page){.text = {arena}}));
    return problem;
}

static const char *answer_causes(Arena *arena) {
    reply(json_causes(arena, manual_read(knowledge_create(arena))));
    return NULL;
}

static const char *answer_gpus(Arena *arena) {
    Table gpus = knowledge_table(knowledge_create(arena), "gpus.tsv");
    json_t *names = json_array();
    FOR_EACH (row, gpus)
        if (json_array_append_new(names, json_text(row_text(row, "name"))) != 0)
            out_of_memory();
    const char *text = json_dumps(names, 0);
    if (!text)
        out_of_memory();
    reply(text);
    return NULL;
}

EXPORTED("answer") void answer(void) {
    Arena *arena = arena_create();
    json_t *request = json_load_callback(pull_request, NULL, 0, NULL);
    const char *command = field(request, "command");
    const char *problem = str_equal(command, "explain")  ? answer_explain(arena, request)
                          : str_equal(command, "plan")   ? answer_plan(arena, request)
                          : str_equal(command, "causes") ? answer_causes(arena)
                          : str_equal(command, "gpus")   ? answer_gpus(arena)
                                                       : "a field holds something that is not text";
    if (problem)
        refuse(problem);
}
