/* A fuzz target takes any bytes, and must neither crash, leak, hang nor run out of memory. */
#pragma once

#include "base/error.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* A refusal is a fine outcome. */
static inline bool succeeded(npgo_error *error)
{
    npgo_error_free(error);
    return !error;
}
