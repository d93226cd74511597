/* What the `packaging` library has no counterpart of. tests/cli/test_packaging.py has the rest. */
#include "harness.h"
#include "packaging/specifier.h"
#include "packaging/variant.h"

static void reads_cuda_from_a_release_tag(void **state) {
    (void)state;
    assert_string_equal(variant_cuda_of_release("2.1.0+cu121").text, "12.1");
    assert_string_equal(variant_cuda_of_release("1.4.0+cu92").text, "9.2");
    assert_string_equal(variant_cuda_of_release("2.5.8+cu122torch2.3cxx11abiFALSE").text, "12.2");
    assert_string_equal(variant_cuda_of_release("0.4.13+cuda12.cudnn89").text, "12");
    assert_string_equal(variant_cuda_of_release("0.1.69+cuda111").text, "11.1");
    const char *untagged[] = {"2.1.0", "2.1.0+cpu", "2.1.0+cu12", "1+cu", "1+custom", NULL};
    for (size_t i = 0; i < ARRAY_COUNT(untagged); i++)
        assert_false(version_known(variant_cuda_of_release(untagged[i])));
}

static void reads_a_variant_from_the_path_of_a_url_alone(void **state) {
    assert_string_equal(variant_of_url(*state, "https://a/whl/cu118/a.html").cuda.text, "11.8");
    assert_int_equal(variant_of_url(*state, "https://a/whl/rocm6.1/").kind, VARIANT_ROCM);
    assert_int_equal(variant_of_url(*state, "https://cpu/cpuinfo?/cpu").kind, VARIANT_UNSTATED);
}

static Version floor_of(Arena *arena, const char *text) {
    return specifier_floor(specifier_read(arena, text));
}

static void finds_the_lowest_version(void **state) {
    assert_string_equal(floor_of(*state, "<10.0, >= 9.8").text, "9.8");
    assert_string_equal(floor_of(*state, ">=9,>=9.10,>9.8").text, "9.10");
    assert_string_equal(floor_of(*state, "==9.1.0.70").text, "9.1.0.70");
    assert_string_equal(floor_of(*state, "~=9.0").text, "9.0");
    const char *unbounded[] = {"<10,!=9.1", ">=main", ">=1!9", "", NULL};
    for (size_t i = 0; i < ARRAY_COUNT(unbounded); i++)
        assert_false(version_known(floor_of(*state, unbounded[i])));
}

static void finds_the_narrowest_pin(void **state) {
    assert_string_equal(specifier_pin(specifier_read(*state, "==2.*,==2.1,>1"))->text, "2.1");
    assert_string_equal(specifier_pin(specifier_read(*state, "==2.1,==2.*"))->text, "2.1");
    assert_null(specifier_pin(specifier_read(*state, "~=2.1,===main")));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ARENA_TEST(reads_cuda_from_a_release_tag),
        ARENA_TEST(reads_a_variant_from_the_path_of_a_url_alone),
        ARENA_TEST(finds_the_lowest_version),
        ARENA_TEST(finds_the_narrowest_pin),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
