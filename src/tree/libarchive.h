/* libarchive, loaded on first use: with all that it needs, it takes longer to load than a plain
 * check takes to run. It reads tar headers, and decompresses what zlib does not. */
#pragma once

#include "os/optional_library.h"
#include "tree/filter.h"

#include <archive.h>
#include <archive_entry.h>

#define LIBARCHIVE_FUNCTIONS(X)                                                                    \
    X(archive_read_new)                                                                            \
    X(archive_read_free)                                                                           \
    X(archive_read_open2)                                                                          \
    X(archive_read_next_header)                                                                    \
    X(archive_read_data)                                                                           \
    X(archive_read_support_format_tar)                                                             \
    X(archive_read_support_format_raw)                                                             \
    X(archive_read_support_filter_zstd)                                                            \
    X(archive_read_support_filter_xz)                                                              \
    X(archive_read_support_filter_bzip2)                                                           \
    X(archive_filter_bytes)                                                                        \
    X(archive_error_string)                                                                        \
    X(archive_entry_pathname)                                                                      \
    X(archive_entry_hardlink)                                                                      \
    X(archive_entry_symlink)                                                                       \
    X(archive_entry_mode)                                                                          \
    X(archive_entry_size)                                                                          \
    X(archive_entry_sparse_count)

typedef struct Libarchive {
    LIBARCHIVE_FUNCTIONS(FUNCTION_MEMBER)
} Libarchive;

/* NULL, with the problem recorded, where it is not installed. */
const Libarchive *libarchive_load(Unpacking *unpacking);

bool libarchive_open(const Libarchive *library, struct archive *archive, Feed *feed);
