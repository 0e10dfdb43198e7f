/* Help pages, made from the commands' own tables. */
#pragma once

#include "cli/command.h"

#include <stdio.h>

void help_print_overview(FILE *stream, const char *program, enum tool tool);
/* `invocation` is what comes before the flags: "netpgo info". */
void help_print_command(FILE *stream, const char *invocation, const struct command *command);
