/* What a collection's output is to be, which only its name can say. */
#pragma once

#include "base/text.h"

enum output_kind { OUTPUT_TRACE, OUTPUT_STORE, OUTPUT_PROFILE };

static inline enum output_kind output_kind_of(const char *path)
{
    if (path && (text_ends_with(path, ".db") || text_ends_with(path, ".sqlite")))
        return OUTPUT_STORE;
    return path && text_ends_with(path, ".mibc") ? OUTPUT_PROFILE : OUTPUT_TRACE;
}
