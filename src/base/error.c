#include "base/error.h"

#include "base/host.h"

struct npgo_error {
    enum npgo_error_kind kind;
    char *message;
};

/* Declares `name`, the text that the enclosing function's format and arguments give. */
#define FORMATTED(name, format)                                                                    \
    va_list arguments_;                                                                            \
    va_start(arguments_, format);                                                                  \
    AUTO_FREE char *name = str_vformat(format, arguments_);                                        \
    va_end(arguments_)

static npgo_error *error_of(enum npgo_error_kind kind, char *message)
{
    npgo_error *error = NEW(npgo_error);
    error->kind = kind;
    error->message = message;
    return error;
}

npgo_error *error_new(const char *format, ...)
{
    FORMATTED(message, format);
    return error_of(NPGO_ERROR_FAILED, TAKE(message));
}

npgo_error *error_usage(const char *format, ...)
{
    FORMATTED(message, format);
    return error_of(NPGO_ERROR_USAGE, TAKE(message));
}

npgo_error *error_system(int number, const char *format, ...)
{
    FORMATTED(action, format);
    return error_new("%s: %s", action, host_error_text(number));
}

npgo_error *error_within(npgo_error *cause, const char *format, ...)
{
    if (!cause)
        return NULL;
    FORMATTED(place, format);
    AUTO_FREE char *reason = cause->message;
    cause->message = str_format("%s: %s", place, reason);
    return cause;
}

bool log_wants(const struct npgo_log *log, enum npgo_log_level level)
{
    return log && log->write && level <= log->level;
}

void log_write(const struct npgo_log *log, enum npgo_log_level level, const char *format, ...)
{
    if (!log_wants(log, level))
        return;
    FORMATTED(message, format);
    log->write(log->context, level, message);
}

const char *npgo_error_message(const npgo_error *error)
{
    return error->message;
}

enum npgo_error_kind npgo_error_kind(const npgo_error *error)
{
    return error->kind;
}

void npgo_error_free(npgo_error *error)
{
    if (error)
        free(error->message);
    free(error);
}

const char *npgo_version(void)
{
    return NETPGO_VERSION;
}
