#include "base/decode.h"
#include "harness.h"

#include <string.h>

#define BAD "\xef\xbf\xbd"
#define EXPECT(bytes, text) expect(*state, bytes, sizeof(bytes) - 1, text)

/* A stream gives the text of the whole, wherever it is cut. */
static void expect(Arena *arena, const char *bytes, size_t length, const char *wanted) {
    assert_string_equal(decode_text(arena, bytes, length), wanted);
    for (size_t cut = 0; cut <= length; cut++) {
        Decoder decoder = {0};
        Buffer text = {arena};
        size_t used = decode_piece(&decoder, bytes, cut, false, &text);
        assert_in_range(cut - used, 0, 3);
        used += decode_piece(&decoder, bytes + used, length - used, true, &text);
        assert_int_equal(used, length);
        assert_string_equal(buffer_text(&text), wanted);
    }
}

static void a_mark_names_the_encoding(void **state) {
    const char *text = "a\xd0\x96\xf0\x9f\x98\x80";
    EXPECT("a\xd0\x96\xf0\x9f\x98\x80", text);
    EXPECT("\xef\xbb\xbf\x61\xd0\x96\xf0\x9f\x98\x80", text);
    EXPECT("\xff\xfe\x61\0\x16\x04\x3d\xd8\0\xde", text);
    EXPECT("\xfe\xff\0a\x04\x16\xd8\x3d\xde\0", text);
    EXPECT("\xff\xfe\0\0a\0\0\0\x16\x04\0\0\0\xf6\x01\0", text);
    EXPECT("\0\0\xfe\xff\0\0\0a\0\0\x04\x16\0\x01\xf6\0", text);
    EXPECT("\xff\xfe", "");
    EXPECT("", "");
}

static void what_is_not_valid_is_replaced(void **state) {
    EXPECT("\xce\xf8 CUDA \xe2\x82", BAD BAD " CUDA " BAD BAD);
    EXPECT("\xff\xfe\x3d\xd8g\0\0\xdep\0u", BAD "g" BAD "p" BAD);
    EXPECT("\xff\xfe\0\0\0\0\x11\0", BAD);
    EXPECT("a line that is longer than the words that are tested at once \xff, and goes on",
           "a line that is longer than the words that are tested at once " BAD ", and goes on");
}

static void zeros_are_no_text(void **state) {
    EXPECT("g\0p\0u\0", "gpu");
    EXPECT("\0g\0p\0u", "gpu");
    EXPECT("a line that is longer than\0 the words that are tested at once",
           "a line that is longer than the words that are tested at once");
}

static void every_line_end_becomes_a_line_feed(void **state) {
    static const char bytes[] = "a\r\nb\rc\n\r\nd\r";
    assert_string_equal(decode_lines(*state, bytes, strlen(bytes)), "a\nb\nc\n\nd\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ARENA_TEST(a_mark_names_the_encoding),
        ARENA_TEST(what_is_not_valid_is_replaced),
        ARENA_TEST(zeros_are_no_text),
        ARENA_TEST(every_line_end_becomes_a_line_feed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
