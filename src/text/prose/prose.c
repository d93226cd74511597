#include "text/prose/prose.h"

/* Text that names systems and versions without saying that the writer has them. */
static const char *const boilerplate[] = {
    "<!--.{0,1200}?-->",
    "[(\\[](?:e\\.? ?g\\b|for example|for instance|ex[.:]|such as|例如|如)[^)\\]]{0,100}[)\\]]",
    "\\be\\.g\\.,? (?:[a-z]+ ){0,2}[a-z0-9.]+",
    "\\[ ?\\] (?:[^\\[#?:]{1,100}?(?=[-*] \\[.?\\]|##)|[^ ]+(?: [a-z0-9.]+){0,2})",
    "http(?!s?://download\\.pytorch\\.org/)s?://[!#-&*-;=?-z~]+",
    "\\((?:`?(?:conda|pip|source|binary|libtorch)`?(?:, | or |/)?){2,4}\\)",
    "virtualenv\\? pip\\? conda\\?",
    "wsl ?1 or wsl ?2",
    "model was trained with [^ ]+ \\K[^ ]+",
    "in pytorch [\\d.]+, we changed",
    "pytorch version: n/a",
    "used to build pytorch: n/a",
    "unless you revert [^ ]+ to [^ ]+",
    "' for multi-gpu",
    "if you want to use the .{1,60}? gpu with pytorch",
    "\\\\r\\\\n",
};

static Document without_boilerplate(const Document *document) {
    Draft draft = draft_of(document);
    for (size_t i = 0; i < ARRAY_COUNT(boilerplate); i++)
        FOR_EACH_MATCH (match, document, boilerplate[i])
            draft_erase(&draft, match.start, match.end);
    return draft.document;
}

void read_prose(Reading *reading) {
    Document own_words = without_boilerplate(reading->document);
    Reading prose = *reading;
    prose.document = &own_words;
    prose_read_platform(&prose);
    prose_read_driver(&prose);
    prose_read_gpus(&prose);
    prose_read_packages(&prose);
    prose_read_toolkit(&prose);
}
