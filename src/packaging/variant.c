#include "packaging/variant.h"

#include "packaging/url.h"

#include <string.h>

static bool starts_with_word(const char *tag, const char *word) {
    return str_starts(tag, word) && !is_letter(tag[strlen(word)]);
}

/* 118 is 11.8 and 92 is 9.2. After "cuda", a major version may stand alone. */
static Version cuda_of_tag(const char *tag) {
    enum { OLDEST = 75, LIMIT = 1000, OLDEST_MAJOR = 9, MAJOR_LIMIT = 20 };
    if (!str_starts(tag, "cu"))
        return (Version){0};
    bool spelled = str_starts(tag, "cuda");
    Version written = version_parse(tag + strlen(spelled ? "cuda" : "cu"));
    int number = written.part[0];
    if (number >= OLDEST && number < LIMIT)
        return version_of(number / 10, number % 10, -1);
    return spelled && number >= OLDEST_MAJOR && number < MAJOR_LIMIT ? version_prefix(written, 2)
                                                                     : (Version){0};
}

Variant variant_of_tag(const char *tag) {
    Version cuda = cuda_of_tag(tag);
    return (Variant){version_known(cuda)             ? VARIANT_CUDA
                     : starts_with_word(tag, "cpu")  ? VARIANT_CPU
                     : starts_with_word(tag, "rocm") ? VARIANT_ROCM
                     : starts_with_word(tag, "xpu")  ? VARIANT_XPU
                                                     : VARIANT_UNSTATED,
                     cuda};
}

Variant variant_of_url(Arena *arena, const char *url) {
    StrList segments = url_segments(arena, url);
    Variant variant = {0};
    for (size_t i = segments.count; i-- > 0 && !variant.kind;)
        variant = variant_of_tag(segments.items[i]);
    return variant;
}

const char *variant_name(VariantKind kind) {
    static const char *const names[] = {"any device", "CUDA", "the CPU", "AMD's ROCm",
                                        "Intel's XPU"};
    return names[kind];
}

Version variant_cuda_of_release(const char *release) {
    /* PyG's tags name the torch first: pt24cu121. */
    const char *tag = str_after(release, "+");
    return cuda_of_tag(str_starts(tag, "pt") ? tag + 2 + strspn(tag + 2, "0123456789") : tag);
}
