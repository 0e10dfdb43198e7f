/* The manual pages, from the same tables as the help. The build runs this. */
#include "base/output.h"
#include "cli/args.h"
#include "cli/help.h"

/* roff reads a backslash, a minus, and a dot or quote at the start of a line as its own. */
static void print_text(FILE *page, const char *text)
{
    for (const char *at = text; *at; at++) {
        if ((at == text || at[-1] == '\n') && (*at == '.' || *at == '\''))
            fputs("\\&", page);
        if (*at == '\\' || *at == '-')
            fputs(*at == '-' ? "\\-" : "\\e", page);
        else
            fputc(*at, page);
    }
}

static void print_section(FILE *page, const char *heading, const char *text, const char *closing)
{
    fprintf(page, "%s\n", heading);
    print_text(page, text);
    fputs(closing, page);
}

static void print_opening(FILE *page, const char *name, const char *summary, const char *usage)
{
    AUTO_FREE char *title = str_format("%s - %s", name, summary);
    fprintf(page, ".TH %s 1 \"\" \"netpgo %s\"\n.ad l\n", name, npgo_version());
    print_section(page, ".SH NAME", title, "\n");
    print_section(page, ".SH SYNOPSIS", usage, "\n");
}

static void print_item(FILE *page, const char *term, const char *text)
{
    print_section(page, ".TP\n.B", term, "\n");
    print_text(page, text);
    fputc('\n', page);
}

static void print_command(FILE *page, const char *name, const struct command *command)
{
    AUTO_FREE char *invocation = str_format("netpgo %s", command->name);
    AUTO_FREE char *usage = help_usage(invocation, command);
    print_opening(page, name, command->summary, usage);
    if (command->details)
        print_section(page, ".SH DESCRIPTION\n.nf", command->details, ".fi\n");
    fputs(".SH OPTIONS\n", page);
    for (const struct flag *flag = command->flags; flag && flag->names; flag++) {
        AUTO_FREE char *term = help_flag_term(flag), *text = help_flag_text(flag);
        print_item(page, term, text);
    }
    fputs(".SH SEE ALSO\n.BR netpgo (1)\n", page);
}

static void print_overview(FILE *page)
{
    print_opening(page, "netpgo", "make .NET apps start faster", "netpgo COMMAND [flags]");
    fputs(".SH COMMANDS\n", page);
    for (enum command_group group = 0; group < GROUP_HIDDEN; group++)
        for (const struct command *const *each = all_commands; *each; each++) {
            AUTO_FREE char *reference = str_format("netpgo-%s(1)", (*each)->name);
            if ((*each)->group == group)
                print_item(page, reference, (*each)->summary);
        }
    fputs(".SH EXIT STATUS\n", page);
    print_item(page, "0", "done");
    print_item(page, "1", "failed");
    print_item(page, "2", "a wrong call");
    print_item(page, "3", "collect kept a trace that is cut short or lost events");
    fputs(".SH ENVIRONMENT\n", page);
    print_item(page, "NO_COLOR", "turns colour off");
}

/* A NULL command gives the overview. */
static npgo_error *write_page(const char *folder, const struct command *command)
{
    AUTO_FREE char *name = command ? str_format("netpgo-%s", command->name) : str_copy("netpgo");
    AUTO_FREE char *path = str_format("%s/%s.1", folder, name);
    AUTO(output_close) struct output page = {0};
    TRY(output_open(&page, path));
    if (command)
        print_command(page.stream, name, command);
    else
        print_overview(page.stream);
    return output_commit(&page);
}

static npgo_error *run(const struct args *args, int *status)
{
    (void)status;
    for (const struct command *const *each = all_commands; *each; each++)
        if ((*each)->group != GROUP_HIDDEN)
            TRY(write_page(args->operands.items[0], *each));
    return write_page(args->operands.items[0], NULL);
}

const struct command command_manuals = {
    .name = "manuals",
    .summary = "Write the manual pages into a folder",
    .group = GROUP_HIDDEN,
    .operands = "FOLDER",
    .fewest_operands = 1,
    .most_operands = 1,
    .run = run,
};
