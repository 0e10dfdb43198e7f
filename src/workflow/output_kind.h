/* What a collection's output is to be. Only its name can say, unless it is a store already. */
#pragma once

#include "base/file.h"
#include "base/text.h"
#include "store/store.h"

enum output_kind { OUTPUT_TRACE, OUTPUT_STORE, OUTPUT_PROFILE };

static inline bool output_holds_a_store(const char *path)
{
    AUTO(file_contents_free) struct file_contents file = {0};
    npgo_error_free(file_load_regular(path, &file));
    return bytes_start_with(file.bytes, STORE_MAGIC, sizeof STORE_MAGIC);
}

static inline enum output_kind output_kind_of(const char *path)
{
    if (!path || strcmp(path, "-") == 0)
        return OUTPUT_TRACE;
    if (text_ends_with(path, ".mibc") || text_ends_with(path, ".aotprofile"))
        return OUTPUT_PROFILE;
    bool is_store = text_ends_with(path, ".db") || text_ends_with(path, ".sqlite") ||
                    text_ends_with(path, ".sqlite3") || output_holds_a_store(path);
    return is_store ? OUTPUT_STORE : OUTPUT_TRACE;
}
