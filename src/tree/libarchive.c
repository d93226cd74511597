#include "tree/libarchive.h"

const Libarchive *libarchive_load(Unpacking *unpacking) {
    if (unpacking->libarchive)
        return unpacking->libarchive;
    Libarchive *library = ARENA_NEW(unpacking->arena, Libarchive);
    if (OS_LOAD_FUNCTIONS("libarchive.so.13", LIBARCHIVE_FUNCTIONS, library))
        unpacking->libarchive = library;
    else
        unpacking_fail(unpacking, "can only be read with libarchive.so.13, which is not installed");
    return unpacking->libarchive;
}

static la_ssize_t feed_block(struct archive *archive, void *context, const void **block) {
    (void)archive;
    Feed *feed = context;
    size_t got = 0;
    if (span_read_some(feed->span, feed->position, feed->block, feed->block_size, &got))
        return ARCHIVE_FATAL;
    feed->position += got;
    *block = feed->block;
    return (la_ssize_t)got;
}

static la_int64_t feed_skip(struct archive *archive, void *context, la_int64_t count) {
    (void)archive;
    ((Feed *)context)->position += (uint64_t)count;
    return count;
}

bool libarchive_open(const Libarchive *library, struct archive *archive, Feed *feed) {
    return library->archive_read_open2(archive, feed, NULL, feed_block, feed_skip, NULL) ==
           ARCHIVE_OK;
}

struct archive *filter_open(Unpacking *unpacking, Codec codec, Feed *feed) {
    const Libarchive *library = libarchive_load(unpacking);
    if (!library)
        return NULL;
    struct archive *archive = library->archive_read_new();
    if (!archive)
        out_of_memory();
    /* Anything but ARCHIVE_OK means that libarchive would run a program to do it. */
    int status = codec == CODEC_ZSTD ? library->archive_read_support_filter_zstd(archive)
                 : codec == CODEC_XZ ? library->archive_read_support_filter_xz(archive)
                                     : library->archive_read_support_filter_bzip2(archive);
    library->archive_read_support_format_raw(archive);
    struct archive_entry *entry = NULL;
    if (status != ARCHIVE_OK)
        unpacking_fail(unpacking, "has a compression that this libarchive lacks");
    else if (libarchive_open(library, archive, feed) &&
             library->archive_read_next_header(archive, &entry) == ARCHIVE_OK)
        return archive;
    filter_close(unpacking, archive);
    return NULL;
}

int64_t filter_read(Unpacking *unpacking, struct archive *filter, void *data, size_t size) {
    /* A call that meets damage gives none of what came before it, so each takes little. */
    enum { MOST = 64 << 10 };
    return unpacking->libarchive->archive_read_data(filter, data, size < MOST ? size : MOST);
}

void filter_close(Unpacking *unpacking, struct archive *filter) {
    unpacking->libarchive->archive_read_free(filter);
}
