#include "base/gpu_code.h"
#include "harness.h"

#include <stdlib.h>

/* From names such as "sm_90a compute_120". */
static ArchList archs_of(Arena *arena, const char *text) {
    StrList names = str_words(arena, text, " ");
    ArchList archs = {0};
    FOR_EACH (name, names) {
        char *suffix = NULL;
        int capability = (int)strtol(str_after(*name, "_"), &suffix, 10);
        archs_insert(arena, &archs, (Arch){capability, *suffix, str_starts(*name, "compute")});
    }
    return archs;
}

static void code_serves_the_gpus_that_can_run_it(void **state) {
    static const struct {
        const char *archs;
        int gpu;
        Fit fit;
    } cases[] = {
        {"sm_80", 89, FIT_SASS},         {"sm_86", 80, FIT_NONE},
        {"sm_75", 80, FIT_NONE},         {"compute_75", 120, FIT_PTX},
        {"compute_80", 75, FIT_NONE},    {"sm_80 compute_80", 86, FIT_SASS},
        {"sm_90a", 90, FIT_SASS},        {"compute_90a", 100, FIT_NONE},
        {"sm_100a", 103, FIT_NONE},      {"sm_100f", 103, FIT_SASS},
        {"compute_100f", 120, FIT_NONE}, {"sm_100", 120, FIT_NONE},
        {"sm_70", 72, FIT_NONE},         {"sm_72", 75, FIT_NONE},
        {"compute_70", 72, FIT_PTX},     {"sm_101", 110, FIT_SASS},
    };
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++)
        if (archs_fit(archs_of(*state, cases[i].archs), cases[i].gpu) != cases[i].fit)
            fail_msg("%s on %d", cases[i].archs, cases[i].gpu);
}

static GpuCode mostly_turing(Arena *arena) {
    GpuCode code = {0};
    VEC_PUSH(arena, code.groups, (CodeGroup){archs_of(arena, "sm_75 compute_75"), 9});
    VEC_PUSH(arena, code.groups, (CodeGroup){archs_of(arena, "sm_90"), 1});
    return code;
}

static void a_few_files_do_not_make_a_component_fit(void **state) {
    GpuCode code = mostly_turing(*state);
    assert_int_equal(code_fit(&code, COVER_ANY, 90), FIT_SASS);
    assert_int_equal(code_fit(&code, COVER_MOST, 90), FIT_PTX);
    assert_int_equal(code_fit(&code, COVER_MOST, 70), FIT_NONE);
    assert_string_equal(archs_text(*state, code_archs(*state, &code, COVER_MOST)),
                        "sm_75 compute_75");
    assert_string_equal(archs_text(*state, code_archs(*state, &code, COVER_ANY)),
                        "sm_75 sm_90 compute_75");
}

static void unseen_code_proves_no_absence(void **state) {
    GpuCode hidden = mostly_turing(*state), sampled = hidden, empty = {0};
    assert_int_equal(code_fit(&hidden, COVER_ANY, 0), FIT_UNKNOWN);
    hidden.hidden = sampled.sampled = true;
    assert_int_equal(code_fit(&hidden, COVER_ANY, 75), FIT_SASS);
    assert_int_equal(code_fit(&hidden, COVER_ANY, 70), FIT_UNKNOWN);
    assert_int_equal(code_fit(&sampled, COVER_ANY, 70), FIT_UNKNOWN);
    assert_int_equal(code_fit(&empty, COVER_ANY, 70), FIT_UNKNOWN);
}

static void architectures_are_sorted_without_repeats(void **state) {
    assert_string_equal(
        archs_text(*state, archs_of(*state, "compute_50 sm_120 sm_90a sm_90 sm_90a")),
        "sm_90 sm_90a sm_120 compute_50");
    assert_string_equal(capability_text(*state, capability_parse("12.0")), "12.0");
    assert_int_equal(capability_parse("86") + capability_parse("8.10"), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ARENA_TEST(code_serves_the_gpus_that_can_run_it),
        ARENA_TEST(a_few_files_do_not_make_a_component_fit),
        ARENA_TEST(unseen_code_proves_no_absence),
        ARENA_TEST(architectures_are_sorted_without_repeats),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
