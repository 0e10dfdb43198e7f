#include "aot/target/runtime.h"

#include <stddef.h>

static const char *const TRUTHFUL_TYPES[] = {
    "Activator",
    "Array",
    "BitConverter",
    "Buffer",
    "Comparer`1",
    "Enum",
    "EqualityComparer`1",
    "List`1",
    "MemoryExtensions",
    "ReadOnlySpan`1",
    "SZArrayHelper",
    "Span`1",
    "SpanHelpers",
    "String",
    "Task",
    "Task`1",
    "ValueTask",
    "ValueTask`1",
    "Volatile",
    NULL,
};

const struct runtime DOTNET_10 = {
    .format_major = 16,
    .line_flag_bits = 2,
    .delegate_target_offset = 8,
    .delegate_code_offset = 24,
    .truthful_types = TRUTHFUL_TYPES,
};

const struct runtime DOTNET_11 = {
    .format_major = 26,
    .format_minor = 1,
    .line_flag_bits = 3,
    .delegate_target_offset = 16,
    .delegate_code_offset = 24,
    .saturates_small_integers = true,
    .aligns_aggregated_vectors = true,
    .finds_imports_late = true,
    .truthful_types = TRUTHFUL_TYPES,
};
