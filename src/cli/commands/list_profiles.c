#include "base/json.h"
#include "cli/args.h"

#include <netpgo/collect.h>

static const struct flag FLAGS[] = {
    {"--json", NULL, "print as JSON, with each profile's providers"},
    {0},
};

static npgo_error *run(const struct args *args, int *status)
{
    (void)status;
    bool as_json = args_switch(args, "--json", false);
    AUTO_PTR(cJSON_Delete) cJSON *list = cJSON_CreateArray();
    const struct npgo_trace_profile *profile;
    for (size_t i = 0; (profile = npgo_trace_profile(i)); i++) {
        cJSON *entry = json_append_object(list);
        json_add_text(entry, "name", profile->name);
        json_add_text(entry, "description", profile->description);
        json_add_text(entry, "providers", profile->providers);
        if (!as_json)
            printf("%-28s%s\n", profile->name, profile->description);
    }
    if (as_json)
        json_print(stdout, list);
    return NULL;
}

const struct command command_list_profiles = {
    .name = "list-profiles",
    .summary = "List the named sets of providers that collect --profile takes",
    .group = GROUP_RECORD,
    .stands_in_for = TOOL_DOTNET_TRACE,
    .flags = FLAGS,
    .run = run,
};
