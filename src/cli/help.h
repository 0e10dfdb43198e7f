/* Help pages, made from the commands' own tables. */
#pragma once

#include "cli/command.h"

#include <stdio.h>

void help_print_overview(FILE *stream, const char *program, enum tool tool);
/* `invocation` is what comes before the flags: "netpgo info". */
void help_print_command(FILE *stream, const char *invocation, const struct command *command);

/* The parts that manual pages share. The caller frees each. */
char *help_usage(const char *invocation, const struct command *command);
char *help_flag_term(const struct flag *flag);
char *help_flag_text(const struct flag *flag);
