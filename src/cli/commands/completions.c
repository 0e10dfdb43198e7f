/* What the shells' completion scripts ask: a word, a tab and its help on each line. */
#include "cli/args.h"

#include <stdio.h>

static void print_flags(const struct command *command)
{
    for (const struct flag *flag = command->flags; flag && flag->names; flag++)
        for (const char *name = flag->names; *name && !(flag->traits & FLAG_REFUSED);) {
            int size = (int)strcspn(name, " ");
            printf("%.*s\t%s\n", size, name, flag->help);
            name += size + (name[size] == ' ');
        }
}

static npgo_error *run(const struct args *args, int *status)
{
    (void)status;
    const char *wanted = args->operands.items[0];
    for (const struct command *const *each = all_commands; *each; each++) {
        if (wanted && strcmp(wanted, (*each)->name) == 0)
            print_flags(*each);
        else if (!wanted && (*each)->group != GROUP_HIDDEN)
            printf("%s\t%s\n", (*each)->name, (*each)->summary);
    }
    return NULL;
}

const struct command command_completions = {
    .name = "completions",
    .summary = "List the commands, or one command's flags, for a shell to complete",
    .group = GROUP_HIDDEN,
    .operands = "[COMMAND]",
    .most_operands = 1,
    .run = run,
};
