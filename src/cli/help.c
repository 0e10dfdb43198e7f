#include "cli/help.h"

#include "base/buffer.h"

enum { PAGE_WIDTH = 100, TEXT_COLUMN = 34 };

static const char *const GROUP_TITLES[] = {
    [GROUP_RECORD] = "Record",
    [GROUP_EXAMINE] = "Examine a trace",
    [GROUP_PROFILE] = "Write and inspect profiles",
    [GROUP_COMPILE] = "Compile",
};

static void print_row(FILE *stream, const char *term, const char *text)
{
    int column = fprintf(stream, "  %s", term);
    for (bool first = true; *text; text += strspn(text, " "), first = false) {
        int size = (int)strcspn(text, " ");
        if (first ? column >= TEXT_COLUMN - 1 : column + 1 + size > PAGE_WIDTH) {
            fputc('\n', stream);
            column = 0;
        }
        column += fprintf(stream, "%*s%.*s", MAX_OF(TEXT_COLUMN - column, 1), "", size, text);
        text += size;
    }
    fputc('\n', stream);
}

void help_print_overview(FILE *stream, const char *program, enum tool tool)
{
    fprintf(stream,
            "Makes .NET apps start faster: from a trace, to a profile, to native code.\n\n");
    fprintf(stream, "Usage: %s COMMAND [flags]\n", program);
    for (enum command_group group = 0; group < GROUP_HIDDEN; group++) {
        bool titled = false;
        for (const struct command *const *each = all_commands; *each; each++) {
            if ((*each)->group != group || (tool != TOOL_NETPGO && (*each)->stands_in_for != tool))
                continue;
            if (!titled)
                fprintf(stream, "\n%s:\n", GROUP_TITLES[group]);
            titled = true;
            print_row(stream, (*each)->name, (*each)->summary);
        }
    }
    fprintf(stream, "\nRun '%s COMMAND --help' for a command's flags.\n", program);
}

char *help_flag_term(const struct flag *flag)
{
    struct buffer term = {0};
    for (const char *at = flag->names; *at; at++)
        buffer_format(&term, *at == ' ' ? ",%c" : "%c", *at);
    if (flag->value)
        buffer_format(&term, " %s", flag->value);
    return buffer_take_string(&term);
}

char *help_flag_text(const struct flag *flag)
{
    return str_format("%s%s%s", flag->traits & FLAG_REFUSED ? "not supported: " : "", flag->help,
                      flag->traits & FLAG_REPEATS ? " (may be repeated)" : "");
}

char *help_usage(const char *invocation, const struct command *command)
{
    struct buffer usage = {0};
    buffer_text(&usage, invocation);
    if (command->operands)
        buffer_format(&usage, " %s", command->operands);
    for (const struct flag *flag = command->flags; flag && flag->names; flag++)
        if (flag->traits & FLAG_REQUIRED)
            buffer_format(&usage, " %.*s %s", (int)strcspn(flag->names, " "), flag->names,
                          flag->value);
    buffer_format(&usage, " [flags]%s", command->takes_command ? " [-- COMMAND...]" : "");
    return buffer_take_string(&usage);
}

void help_print_command(FILE *stream, const char *invocation, const struct command *command)
{
    AUTO_FREE char *usage = help_usage(invocation, command);
    fprintf(stream, "%s.\n\nUsage: %s\n\nFlags:\n", command->summary, usage);
    for (const struct flag *flag = command->flags; flag && flag->names; flag++) {
        AUTO_FREE char *term = help_flag_term(flag), *text = help_flag_text(flag);
        if (!(flag->traits & FLAG_REFUSED))
            print_row(stream, term, text);
    }
    print_row(stream, "--help, -h", "show this page");
    if (command->details)
        fprintf(stream, "\n%s", command->details);
}
