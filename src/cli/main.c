/* Picks the command, from the program's own name and its first word, and turns the command's
 * outcome into an exit status. */
#include "base/file.h"
#include "cli/args.h"
#include "cli/console.h"
#include "cli/help.h"

#include <errno.h>
#include <netpgo/tuning.h>

static enum tool tool_named(const char *program)
{
    static const char *const NAMES[] = {[TOOL_DOTNET_PGO] = "dotnet-pgo",
                                        [TOOL_DOTNET_TRACE] = "dotnet-trace",
                                        [TOOL_DOTNET_DSROUTER] = "dotnet-dsrouter"};
    for (enum tool tool = TOOL_DOTNET_PGO; tool < COUNT_OF(NAMES); tool++)
        if (strcmp(program, NAMES[tool]) == 0)
            return tool;
    return TOOL_NETPGO;
}

static const struct command *find_command(enum tool tool, const char *name)
{
    for (const struct command *const *each = all_commands; *each; each++) {
        bool offered = tool == TOOL_NETPGO || (*each)->stands_in_for == tool;
        if (offered && (tool == TOOL_DOTNET_DSROUTER || strcmp((*each)->name, name) == 0))
            return *each;
    }
    return NULL;
}

static int report(npgo_error *error, const char *invocation)
{
    int status = npgo_error_kind(error) == NPGO_ERROR_USAGE ? EXIT_USAGE : EXIT_FAILED;
    console_error(error);
    if (status == EXIT_USAGE)
        console_print(stderr, "See '%s --help'.\n", invocation);
    npgo_error_free(error);
    return status;
}

static int run_command(struct args *args, const char *invocation, char *const *words, size_t count)
{
    int status = EXIT_DONE;
    npgo_error *error = args_parse(args, words, count);
    if (!error && args->wants_help)
        help_print_command(stdout, invocation, args->command);
    else if (!error)
        error = args->command->run(args, &status);
    return error ? report(error, invocation) : status;
}

static int dispatch(const char *program, char *const *words, size_t count)
{
    AUTO(args_free) struct args args = {.tool = tool_named(program)};
    const char *first = count ? words[0] : "";
    if (strcmp(first, "--version") == 0) {
        printf("netpgo %s\n", npgo_version());
        return EXIT_DONE;
    }
    bool asks_help = strcmp(first, "help") == 0 && count > 1;
    args.command = find_command(args.tool, asks_help ? words[1] : first);
    args.wants_help = asks_help;
    if (args.command && args.tool == TOOL_DOTNET_DSROUTER)
        return run_command(&args, program, words, count);
    if (args.command) {
        AUTO_FREE char *invocation = str_format("%s %s", program, args.command->name);
        return run_command(&args, invocation, words + 1, count - 1);
    }
    if (count && !args_is_help(first) && strcmp(first, "help") != 0)
        return report(error_usage("unknown command '%s'", first), program);
    help_print_overview(count ? stdout : stderr, program, args.tool);
    return count ? EXIT_DONE : EXIT_USAGE;
}

int main(int argc, char **argv)
{
    file_fill_closed_streams();
    host_prepare_program();
    npgo_tune_process();
    AUTO_FREE char *program = path_program_name(argv[0]);
    int status = dispatch(program, argv + 1, (size_t)argc - 1);
    if ((fflush(stdout) != 0 || ferror(stdout)) && status == EXIT_DONE)
        return report(error_system(errno, "cannot write to standard output"), program);
    return status;
}
