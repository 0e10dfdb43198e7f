/* Errors are values that carry their text. The function that knows the cause writes it, and each
 * caller that knows a place puts it in front: "app.nettrace: block at offset 512: ...". */
#pragma once

#include "base/memory.h"

#include <netpgo/error.h>

#define MUST_USE __attribute__((warn_unused_result))

/* Returns from the enclosing function if `call` fails. */
#define TRY(call)                                                                                  \
    do {                                                                                           \
        npgo_error *tried_ = (call);                                                               \
        if (tried_)                                                                                \
            return tried_;                                                                         \
    } while (0)

DEFINE_AUTO_PTR(npgo_error_free, npgo_error)

MUST_USE npgo_error *error_new(const char *format, ...) PRINTF_LIKE(1);
MUST_USE npgo_error *error_usage(const char *format, ...) PRINTF_LIKE(1);
/* Appends ": " and the system's words for `number`, an errno value. */
MUST_USE npgo_error *error_system(int number, const char *format, ...) PRINTF_LIKE(2);
/* Puts a place and ": " before `cause`, which it takes over. NULL stays NULL. */
MUST_USE npgo_error *error_within(npgo_error *cause, const char *format, ...) PRINTF_LIKE(2);

bool log_wants(const struct npgo_log *log, enum npgo_log_level level);
void log_write(const struct npgo_log *log, enum npgo_log_level level, const char *format, ...)
    PRINTF_LIKE(3);
