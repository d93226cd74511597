#include "base/cursor.h"
#include "base/map.h"
#include "base/poison.h"
#include "base/str.h"
#include "harness.h"

#include <stdalign.h>
#include <string.h>

static void allocations_are_zeroed_and_aligned(void **state) {
    for (size_t size = 1; size < 200000; size = size * 3 / 2 + 1) {
        unsigned char *memory = arena_alloc(*state, size);
        assert_int_equal((uintptr_t)memory % alignof(max_align_t), 0);
        assert_int_equal(memory[0] | memory[size / 2] | memory[size - 1], 0);
        memset(memory, 0xff, size);
    }
}

static void an_array_can_grow_by_its_own_items(void **state) {
    VEC(size_t) numbers = {0};
    VEC_PUSH(*state, numbers, 0);
    while (numbers.count < 1000)
        VEC_PUSH(*state, numbers, numbers.items[numbers.count - 1] + 1);
    size_t expected = 0;
    FOR_EACH (number, numbers)
        assert_int_equal(*number, expected++);
    assert_int_equal(expected, 1000);
}

static void a_position_may_be_computed_from_the_array(void **state) {
    StrList letters = {0};
    for (const char *letter = "bcdef"; *letter; letter++)
        VEC_INSERT(*state, letters, letters.count, str_format(*state, "%c", *letter));
    VEC_INSERT(*state, letters, letters.count - 5, "a");
    assert_string_equal(str_join(*state, letters, ""), "abcdef");
}

static void a_detached_copy_leaves_the_original_alone(void **state) {
    StrList original = str_words(*state, "b a", " "), copy = original;
    VEC_DETACH(*state, copy);
    strlist_add_unique(*state, &copy, "c");
    strlist_add_unique(*state, &copy, "a");
    strlist_sort(&copy);
    assert_string_equal(str_join(*state, copy, ""), "abc");
    assert_string_equal(str_join(*state, original, ""), "ba");
}

static void a_map_keeps_its_entries_as_it_grows(void **state) {
    Map map = {0};
    char values[1000];
    assert_null(map_get(&map, "0"));
    for (size_t i = 0; i < sizeof values; i++)
        map_set(*state, &map, str_format(*state, "%zu", i), &values[i]);
    for (size_t i = 0; i < sizeof values; i++)
        assert_ptr_equal(map_get(&map, str_format(*state, "%zu", i)), &values[i]);
    map_set(*state, &map, "7", values);
    assert_ptr_equal(map_get(&map, "7"), values);
    assert_int_equal(map.count, sizeof values);
    assert_null(map_get(&map, "absent"));
}

/* Few letters make many near misses, and each copy ends where a sanitizer sees a read beyond it. */
static void a_cursor_finds_what_memmem_finds(void **state) {
    enum { LONGEST = 300, ROUNDS = 4000 };
    char text[LONGEST], word[8];
    uint32_t seed = 1;
    for (size_t round = 0; round < ROUNDS; round++) {
        size_t size = round % LONGEST, length = 1 + round % (sizeof word - 1);
        for (size_t i = 0; i < size + length; i++) {
            seed = seed * 1664525 + 1013904223;
            *(i < size ? &text[i] : &word[i - size]) = (char)((seed >> 16) % (2 + round % 11));
        }
        Cursor cursor = cursor_over(arena_copy(*state, text, size), size);
        for (const char *found = text; found;) {
            size_t from = cursor.position;
            found = memmem(text + from, size - from, word, length);
            assert_int_equal(cursor_find(&cursor, word, length), found != NULL);
            assert_int_equal(cursor.position, found ? (size_t)(found - text) + length : from);
        }
    }
}

static void a_cursor_stays_failed_after_the_end(void **state) {
    Cursor cursor = cursor_over(arena_copy(*state, "\x01\x02\x03\x04\x05", 5), 5);
    assert_int_equal(cursor_u32(&cursor), 0x04030201);
    assert_false(cursor.failed);
    assert_int_equal(cursor_u16(&cursor), 0);
    assert_int_equal(cursor_u8(cursor_at(&cursor, 0)), 1);
    assert_true(cursor.failed);

    cursor = cursor_over(cursor.data, cursor.size);
    assert_int_equal(cursor_u64(cursor_at(&cursor, UINT64_MAX)), 0);
    assert_true(cursor.failed);
}

static void a_string_must_end_inside_the_data(void **state) {
    Cursor cursor = cursor_over(arena_copy(*state, "ab\0cd", 5), 5);
    assert_false(cursor_find(&cursor, "de", 2));
    assert_string_equal(cursor_string(&cursor), "ab");
    assert_false(cursor.failed);
    assert_null(cursor_string(&cursor));
    assert_true(cursor.failed);
}

static void a_string_of_a_table_is_bounded(void **state) {
    Cursor table = cursor_over(arena_copy(*state, "abc\0de", 6), 6);
    assert_string_equal(cursor_string_at(table, 0, 3), "abc");
    assert_null(cursor_string_at(table, 0, 2));
    assert_string_equal(cursor_string_at(table, 1, 2), "bc");
    assert_null(cursor_string_at(table, 4, SIZE_MAX));
    assert_null(cursor_string_at(table, UINT64_MAX, 9));
}

#ifdef WHYCUDA_SANITIZE
static void assert_guarded(const char *start, size_t size) {
    assert_true(__asan_address_is_poisoned(start - 1));
    assert_null(__asan_region_is_poisoned((void *)start, size));
    assert_true(__asan_address_is_poisoned(start + size));
}

static void the_sanitizer_sees_every_overrun(void **state) {
    StrList list = {0};
    Buffer buffer = {*state};
    for (size_t size = 1; size < 100; size++) {
        assert_guarded(arena_alloc(*state, size), size);
        VEC_PUSH(*state, list, "");
        assert_guarded((const char *)list.items, size * sizeof *list.items);
        buffer_add(&buffer, "x");
        assert_guarded(buffer.data, size + 1);
    }
}
#endif

int main(void) {
    const struct CMUnitTest tests[] = {
        ARENA_TEST(allocations_are_zeroed_and_aligned),
        ARENA_TEST(an_array_can_grow_by_its_own_items),
        ARENA_TEST(a_position_may_be_computed_from_the_array),
        ARENA_TEST(a_detached_copy_leaves_the_original_alone),
        ARENA_TEST(a_map_keeps_its_entries_as_it_grows),
        ARENA_TEST(a_cursor_stays_failed_after_the_end),
        ARENA_TEST(a_cursor_finds_what_memmem_finds),
        ARENA_TEST(a_string_must_end_inside_the_data),
        ARENA_TEST(a_string_of_a_table_is_bounded),
#ifdef WHYCUDA_SANITIZE
        ARENA_TEST(the_sanitizer_sees_every_overrun),
#endif
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
