/* nvidia-smi --query-gpu. The asker chooses the columns, and nothing marks the end of a row, so
 * each cell is known by its shape. */
#include "text/tools/tools.h"

#define COLUMN "[a-z][\\w.]{2,70}(?: \\[[a-z%]{1,3}\\])?"

/* The rest of the header, from a column that no other program has. In the command that asks for
 * them, no space follows a comma. */
static bool find_header(const Document *document, Match *header) {
    static const char *const patterns[] = {
        "(?<![=,\\w<])driver_version(?:(?<=, driver_version)|(?=, ))(?:, " COLUMN "){0,400}+ ",
        "memory\\.(?:total|used|free) \\[mib\\](?:, " COLUMN "){0,400}+ ",
        "utilization\\.gpu \\[%\\](?:, " COLUMN "){0,400}+ ",
        ", compute_cap(?:, " COLUMN "){0,400}+ ",
    };
    for (size_t i = 0; i < ARRAY_COUNT(patterns); i++)
        if (document_find(document, patterns[i], 0, header))
            return true;
    return false;
}

static void read_rows(Reading *reading, const Match *header) {
    enum { SLACK = 120, FEW_COLUMNS = SLACK + 100 };
    /* A power limit has the same shape, but is whole or has its unit. */
    static const Field driver[] = {
        {FIELD_DRIVER, NULL, " (?=[3-9]\\d\\d\\.(?!00))" DRIVER_VERSION "(?:,| (?!w\\b)|$)"}};
    const Document *document = reading->document;
    size_t width = header->end - header->start + SLACK;
    Document rest = document_part(document, header->end - 1, header->end + width);
    if (str_contains(header->group[0], "driver_version"))
        READ_FIELDS(reading, &rest, driver);
    Listing listing = {0};
    Match name, capability;
    /* A name is a cell where a comma stands on one side of it. */
    while (document_find(
        &rest,
        "(?:(?<=,)( )| )(?=nvidia|geforce|tesla|quadro|titan|grid|[ah]\\d+-)" GPU_NAME "(?(1)|,)",
        0, &name)) {
        rest = document_part(document, name.end, name.end + width);
        /* Among many columns, others have the shape of a capability. */
        bool printed = str_contains(header->group[0], "compute_cap") && width < FEW_COLUMNS &&
                       document_find(&rest, " (\\d{1,2}\\.\\d)(?:,| |$)", 0, &capability);
        VEC_PUSH(reading->arena, listing.gpus,
                 (Gpu){.name = name.written[2],
                       .capability = printed ? capability_parse(capability.group[1]) : 0,
                       .source = document_source(document, name.offset[2])});
    }
    state_listing(reading, listing);
}

void read_nvidia_smi_csv(Reading *reading) {
    static const Field headless_driver[] = {
        {FIELD_DRIVER, NULL, "noheader.{0,80}?, " DRIVER_VERSION "(?<!\\.00)(?:,| (?!w\\b)|$)"}};
    static const GpuLine headless[] = {{"noheader\\S{0,12} (?:\\d, )?" GPU_NAME, .name = 1}};
    Match header;
    if (find_header(reading->document, &header)) {
        read_rows(reading, &header);
    } else if (document_has(reading->document, "--query-gpu")) {
        READ_GPU_LINES(reading, headless);
        if (document_has(reading->document, "driver_version"))
            READ_FIELDS(reading, reading->document, headless_driver);
    }
}
