#include "base/host.h"
#include "base/json.h"
#include "base/text.h"
#include "cli/args.h"
#include "cli/console.h"

#include <netpgo/collect.h>

static const struct flag FLAGS[] = {
    {"--json", NULL, "print as JSON"},
    {0},
};

static void print_json(const struct npgo_live_process *processes, size_t count)
{
    AUTO_PTR(cJSON_Delete) cJSON *list = cJSON_CreateArray();
    for (const struct npgo_live_process *process = processes; count--; process++) {
        cJSON *entry = json_append_object(list);
        json_add_i64(entry, "pid", process->id);
        json_add_text(entry, "name", process->name);
        json_add_text(entry, "app", process->app);
        json_add_text(entry, "path", process->path);
        json_add_text(entry, "command_line", process->command_line);
        json_add_text(entry, "socket", process->socket);
        cJSON_AddBoolToObject(entry, "router", process->is_router);
    }
    json_print(stdout, list);
}

/* dotnet-trace's columns, which scripts cut the process id from. */
static void print_table(const struct npgo_live_process *processes, size_t count)
{
    int name_width = 0, path_width = 0;
    for (size_t i = 0; i < count; i++) {
        name_width = MAX_OF(name_width, (int)strlen(processes[i].name));
        path_width = MAX_OF(path_width, (int)strlen(processes[i].path));
    }
    for (const struct npgo_live_process *process = processes; count--; process++) {
        AUTO_FREE char *row =
            str_format("%7d  %-*s  %-*s  %s", process->id, name_width, process->name, path_width,
                       process->path, process->command_line);
        AUTO(buffer_free) struct buffer one_line = {0};
        text_printable(&one_line, row);
        puts(buffer_string(&one_line));
    }
}

static npgo_error *run(const struct args *args, int *status)
{
    (void)status;
    struct npgo_live_process *processes;
    size_t count;
    TRY(npgo_live_processes_list(&processes, &count));
    if (args_switch(args, "--json", false))
        print_json(processes, count);
    else if (count)
        print_table(processes, count);
    else
        console_print(stderr,
                      HOST.system == HOST_WINDOWS
                          ? "No .NET process has a diagnostics pipe.\n"
                          : "No .NET process has a socket in $TMPDIR (by default, /tmp).\n");
    npgo_live_processes_free(processes, count);
    return NULL;
}

const struct command command_ps = {
    .name = "ps",
    .summary = "List the .NET processes and routers that can be traced",
    .group = GROUP_RECORD,
    .stands_in_for = TOOL_DOTNET_TRACE,
    .flags = FLAGS,
    .run = run,
};
