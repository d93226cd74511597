#include "text/prose/prose.h"

#define FULL_VERSION                                                                               \
    "[3-7]\\d\\d\\.\\d{2,3}(?:\\.\\d{1,2})?(?!\\.?\\d| ?(?:[kmg]i?b|[mg]hz|ms|s|it/s|w)\\b)"
#define BRANCH "[3-7]\\d\\d(?![a-z\\d]|\\.\\d| ?(?:[kmg]i?b|ti|times)\\b)"
#define DRIVER                                                                                                    \
    "(?:drivers?|treiber|controlador|pilote|驱动(?:程序)?|驅動|драйвер(?:а)?|ドライバ(?:ー)?|" \
    "드라이버)"
#define LINK                                                                                       \
    "(?:" MARKS                                                                                    \
    "|[,-]|s |on \\w+\\)|(?:ver[a-z]{0,5}|is|was|are|at|now|currently|installed|nvidia|geforce|"   \
    "used|i have|in use|nvrm|open|kernel|module|[rv]|(?:from )?[\\d.]+ "                           \
    "to|to)(?![a-z])\\.?|版本(?:号)?|为|是|は)"

/* Windows's Device Manager writes 536.23 as 31.0.15.3623. */
static void offer_device_manager(Reading *reading, Choice *choice) {
    FOR_EACH_MATCH (match, reading->document,
                    "(?<![\\d.])[23]\\d\\.2?[01]\\.1([3-7])\\.(\\d\\d)(\\d\\d)(?!\\d)")
        choice_offer(
            choice, standing_of(reading->document, match.start, match.end),
            str_format(reading->arena, "%s%s.%s", match.group[1], match.group[2], match.group[3]),
            &match);
}

/* A package or installer that is named may never have been installed, so it comes second. */
static Choice packaged_driver(const Document *document) {
    Choice choice = {0};
    FOR_EACH_MATCH (match, document,
                    "nvidia(?: -v |-smi (?=\\d+\\.)"
                    "|/|-linux-(?:x86_64|aarch64)-|-(?:(?:drivers?|dkms|utils|headless|open|latest|"
                    "kmod)-)*)"
                    "(" FULL_VERSION "|" BRANCH ")")
        if (standing_of(document, match.start, match.end) >= STANDING_TRIED &&
            !text_before(document, match.start,
                         "(?:driver : |\\brc (?:lib)?|\\b(?:purge|remove) )$"))
            choice_offer(&choice, STANDING_TRIED, match.group[1], &match);
    return choice;
}

void prose_read_driver(Reading *reading) {
    const Document *document = reading->document;
    Host *host = &reading->facts->host;
    Choice choice = {0};
    if (host->driver.version.value.count > 1)
        return;
    choice_offer_all(&choice, document,
                     "(?<!nvidia-)" DRIVER LINK "{0,14}+(?:nv)?(" FULL_VERSION "|" BRANCH ")");
    choice_offer_all(
        &choice, document,
        "(?:(?<![\\w.])|(?<=nv|\\b[rv]))(" FULL_VERSION "|(?<!line )(?<![gr]tx )(?<!gt )" BRANCH ")"
        "(?:[ *`)]|\\.xx?|-open|-server|nvidia|geforce|game ready|studio|open|proprietary|"
        "series|beta|版本|的){0,6}" DRIVER "(?!" LINK "*\\d{3})");
    choice_offer_all(
        &choice, document,
        "(?:(?<!-m )nvidia(?:-smi`? "
        "(?:says|shows|reports|gives)|-smi(?::|版本)|-open|-dkms)?|geforce|nvrm)(?!-)" LINK
        "{1,8}+(" FULL_VERSION ")");
    offer_device_manager(reading, &choice);
    /* Under WSL a Linux package is not the driver that runs. */
    Choice packaged = host->platform.wsl ? (Choice){0} : packaged_driver(document);
    choice_state(&choice, &host->driver.version);
    choice_state(&packaged, &host->driver.version);
}
