#include "harness.h"
#include "text/intake/intake.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

typedef struct {
    const char *bytes;
    size_t left;
    int error; /* given in place of the end */
} Trickle;

/* Three bytes at a time, so that every character and escape is split somewhere. */
static int read_trickle(void *source, void *data, size_t size, size_t *got) {
    Trickle *trickle = source;
    *got = trickle->left < 3 ? trickle->left : 3;
    assert_true(*got <= size);
    memcpy(data, trickle->bytes, *got);
    trickle->bytes += *got;
    trickle->left -= *got;
    return *got ? 0 : trickle->error;
}

/* "1:first|2:second", or the problem. */
static const char *lines_from(Arena *arena, Trickle trickle) {
    Intake intake;
    const char *problem = intake_read(arena, read_trickle, &trickle, &intake);
    StrList lines = {0};
    FOR_EACH (line, intake.lines)
        VEC_PUSH(arena, lines, str_format(arena, "%" PRIu64 ":%s", line->number, line->text));
    return problem ? problem : str_join(arena, lines, "|");
}

#define EXPECT(literal, lines)                                                                     \
    assert_string_equal(lines_from(*state, (Trickle){literal, sizeof(literal) - 1}), lines)
#define EXPECT_UNCHANGED(literal) EXPECT(literal, "1:" literal)

static void numbers_lines_as_an_editor_does(void **state) {
    EXPECT("a\n\n b \r\nc", "1:a|3:b|4:c");
    EXPECT("a\rb\r\rc", "1:a|2:b|4:c");
    EXPECT("a\n\r 1%\r 2%\nb", "1:a|2:1%|2:2%|3:b");
}

static void decodes_unicode(void **state) {
    EXPECT("\xef\xbb\xbfgpu", "1:gpu");
    EXPECT("\xff\xfeg\0\n\0\x71\x9a\x3d\xd8\x1b\xdc", "1:g|2:驱🐛");
    EXPECT("\0g\0p\0u", "1:gpu");
    EXPECT("appended by PowerShell, as UTF-16:\ng\0p\0u\0",
           "1:appended by PowerShell, as UTF-16:|2:gpu");
}

static void guesses_no_code_page(void **state) {
    EXPECT("Ger\xe4t gpu\n驱动", "1:Ger\uFFFDt gpu|2:驱动");
    EXPECT("\xc7\xfd\xb6\xaf gpu", "1:\uFFFD\uFFFD\uFFFD\uFFFD gpu");
}

static void makes_typography_plain(void **state) {
    EXPECT("cu\u200bda：１１\u00a0‘a’\t“b”–c", "1:cuda:11 'a' \"b\"-c");
    EXPECT("cuda 11。4090", "1:cuda 11. 4090");
}

static void drops_colour_codes_however_they_arrive(void **state) {
    EXPECT("\033[1;31ma\033[0m\033[K \033]0;title\ab\033(B", "1:a b");
    EXPECT("[0;31ma[0m [01m[Kb[m[K", "1:a b");
    EXPECT("\\x1b[31ma^[[0m \\033[1mb␛[0m#033[0m", "1:a b");
    EXPECT_UNCHANGED("rate[5m] of [80MiB free] [mem]");
}

static void drops_markup(void **state) {
    EXPECT("> > ```bash\n> **a**: `b` CUDA\\_HOME\n```", "2:a: b CUDA_HOME");
    EXPECT("```RuntimeError: a```", "1:RuntimeError: a");
    EXPECT("version `GLIBC_2.32' not found", "1:version 'GLIBC_2.32' not found");
    EXPECT("<details open><b>a</b><br/>&lt;module&gt; &amp;quot;&#39;&#x41;",
           "1:a|1:<module> \"'A");
    EXPECT_UNCHANGED(">>> 2**31 in <stdin>, <module> <driver_version> a&b;");
}

static void drops_prefixes(void **state) {
    EXPECT("2026-01-02T03:04:05.678Z [rank0]: (Worker_TP0 pid=12) a", "1:a");
    EXPECT("web-1  | [2026-01-02 03:04:05,678] a\n#12 3.456 b\n03:04:05 c", "1:a|2:b|3:c");
    EXPECT("Jan  2 03:04:05 node kernel: [  12.345678] a#012b", "1:a|1:b");
    EXPECT("2026-01-02 03:04:05,678 - a\n03:04:05 | b |\n03:04:05 - c", "1:a|2:| b ||3:- c");
    EXPECT("[Fri Jan  2 03:04:05 2026] a", "1:a");
    EXPECT("ollama  | a\nollama  | b\ntorch | 2.1", "1:ollama  | a|2:b|3:torch | 2.1");
    EXPECT("ERROR 01-02 03:04:05 [core.py:7] a\nERROR 01-02 03:04:05 [core.py:7] b",
           "1:ERROR 01-02 03:04:05 [core.py:7] a|2:b");
    EXPECT_UNCHANGED("2026/01/02 03:04:05.678, Tesla T4");
    EXPECT_UNCHANGED("Fri Jan  2 03:04:05 2026");
    EXPECT_UNCHANGED("01:00.0 VGA compatible controller");
}

static void unescapes_strings_but_not_paths(void **state) {
    EXPECT("{\"msg\": \"a\\n\\\"C:\\\\new\\\" \\u003cb\"}", "1:{\"msg\": \"a|1:\"C:\\new\" <b\"}");
    EXPECT("{\"log\":\"a\\n\",\"stream\":\"stderr\",\"time\":\"0\"}", "1:a");
    EXPECT_UNCHANGED("File \"C:\\new\\train.py\"");
    EXPECT_UNCHANGED("File \"torch\\nn\\functional.py\"");
    EXPECT_UNCHANGED("torch\\lib\\_C.pyd bin\\nvcc");
}

static void reads_the_cells_of_a_notebook(void **state) {
    EXPECT("{\"cells\": [{\"cell_type\": \"code\",\n"
           "\"outputs\": [{\"data\": {\"image/png\": \"iVBOR\", \"text/plain\": [\"a\"]}},\n"
           "{\"traceback\": [\"\\u001b[31mb\\nc\"], \"output_type\": \"error\"}],\n"
           "\"source\": [\"d \\\"text\\\"\\n\",\n\"\\ud83d\\udc1b\"]}]}",
           "2:a|3:b|3:c|4:d \"text\"|5:🐛");
    EXPECT_UNCHANGED("{\"cells\": 4}");
}

static void says_why_input_is_no_text(void **state) {
    EXPECT("", "is empty");
    EXPECT("\xef\xbb\xbf \r\n", "is empty");
    EXPECT("\0\0\0\0", "is binary data, not text");
    EXPECT("a\1\2\3\4", "is binary data, not text");
    EXPECT("\x1f\x8b\x08", "is a damaged gzip file");
    EXPECT("\0\0\0\0after a crash", "1:after a crash");
    EXPECT("before\0\0\0\0\0after", "1:before|1:after");
    assert_true(str_starts(lines_from(*state, (Trickle){"a\nb", 3, EIO}), "cannot be read: "));
}

static void notices_that_gzip_data_breaks_off(void **state) {
    static const char packed[] = "\x1f\x8b\x08\0\0\0\0\0\0\3\1\1\0\xfe\xff"
                                 "a\x43\xbe\xb7\xe8\1\0\0\0";
    for (size_t lost = 0; lost < 3; lost++) {
        Trickle trickle = {packed, sizeof packed - 1 - lost};
        Intake intake;
        assert_null(intake_read(*state, read_trickle, &trickle, &intake));
        assert_string_equal(intake.lines.items[0].text, "a");
        assert_int_equal(intake.damaged, lost > 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ARENA_TEST(numbers_lines_as_an_editor_does),
        ARENA_TEST(decodes_unicode),
        ARENA_TEST(guesses_no_code_page),
        ARENA_TEST(makes_typography_plain),
        ARENA_TEST(drops_colour_codes_however_they_arrive),
        ARENA_TEST(drops_markup),
        ARENA_TEST(drops_prefixes),
        ARENA_TEST(unescapes_strings_but_not_paths),
        ARENA_TEST(reads_the_cells_of_a_notebook),
        ARENA_TEST(says_why_input_is_no_text),
        ARENA_TEST(notices_that_gzip_data_breaks_off),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
