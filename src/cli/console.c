#include "cli/console.h"

#include "base/host.h"
#include "base/text.h"

#include <unistd.h>

void console_print(FILE *stream, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = str_vformat(format, arguments);
    va_end(arguments);
    AUTO(buffer_free) struct buffer printable = {0};
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        text_printable(&printable, line);
        if (rest)
            buffer_u8(&printable, '\n');
    }
    fputs(buffer_string(&printable), stream);
    if (stream == stderr) /* which Windows buffers when it is redirected */
        fflush(stream);
}

void console_print_name(FILE *stream, const char *name)
{
    AUTO(buffer_free) struct buffer printable = {0};
    text_printable(&printable, name);
    fputs(buffer_string(&printable), stream);
}

bool console_is_live(FILE *stream)
{
    const char *terminal = getenv("TERM");
    return host_is_terminal(fileno(stream)) && !(terminal && strcmp(terminal, "dumb") == 0);
}

static void print_labelled(const char *colour, const char *label, const char *message)
{
    const char *no_colour = getenv("NO_COLOR");
    if (console_is_live(stderr) && !(no_colour && *no_colour))
        fprintf(stderr, "\r\x1B[K\x1B[%sm%s:\x1B[0m ", colour, label);
    else
        fprintf(stderr, "%s: ", label);
    console_print(stderr, "%s\n", message);
}

static void write_message(void *context, enum npgo_log_level level, const char *message)
{
    (void)context;
    if (level == NPGO_LOG_WARNING)
        print_labelled("1;33", "warning", message);
    else
        console_print(stderr, "%s\n", message);
}

struct npgo_log console_log(enum npgo_log_level level)
{
    return (struct npgo_log){write_message, NULL, level};
}

void console_error(const npgo_error *error)
{
    print_labelled("1;31", "error", npgo_error_message(error));
}
