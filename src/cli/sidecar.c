#include "cli/sidecar.h"

#include "base/json.h"
#include "cli/console.h"

#include <netpgo/aot.h>

enum { CHANGES_SHOWN = 10 };

DEFINE_AUTO_PTR(npgo_sidecar_check_free, struct npgo_sidecar_check)

static void print_json(const struct npgo_sidecar_check *check, double percent)
{
    AUTO_PTR(cJSON_Delete) cJSON *root = cJSON_CreateObject();
    json_add_u64(root, "methods", check->method_count);
    json_add_u64(root, "applying", check->applying_count);
    cJSON_AddNumberToObject(root, "percent", percent);
    cJSON *changes = cJSON_AddArrayToObject(root, "changes");
    for (size_t i = 0; i < check->change_count; i++) {
        cJSON *change = json_append_object(changes);
        json_add_text(change, "cause", check->changes[i].text);
        json_add_u64(change, "methods", check->changes[i].method_count);
    }
    json_print(stdout, root);
}

static void print_text(const struct npgo_sidecar_check *check, const char *folder, double percent)
{
    console_print(stdout, "%s: %zu of the side-car's %zu methods still apply (%.1f%%)\n", folder,
                  check->applying_count, check->method_count, percent);
    if (check->change_count)
        printf("The rest go to the JIT, for a change in:\n");
    for (size_t i = 0; i < MIN_OF(check->change_count, (size_t)CHANGES_SHOWN); i++)
        console_print(stdout, "%9zu  %s\n", check->changes[i].method_count, check->changes[i].text);
    if (check->change_count > CHANGES_SHOWN)
        printf("           and %zu more; --json lists all\n", check->change_count - CHANGES_SHOWN);
}

npgo_error *sidecar_report(const struct args *args, const char *folder, double least)
{
    if (args_text(args, "--output"))
        return error_usage("--prune takes a profile; to renew a side-car, run `netpgo aot` again");
    struct strings frameworks = args_list(args, "--reference");
    AUTO_PTR(npgo_sidecar_check_free) struct npgo_sidecar_check *check = NULL;
    TRY(npgo_sidecar_check(folder, frameworks.items, frameworks.count, &check));
    double percent =
        100.0 * (double)check->applying_count / (double)MAX_OF(check->method_count, 1U);
    if (args_switch(args, "--json", false))
        print_json(check, percent);
    else
        print_text(check, folder, percent);
    if (percent < least)
        return error_new("%s: %.1f%% of the side-car applies, which is below --min-resolved %g. "
                         "Run `netpgo aot` again",
                         folder, percent, least);
    return NULL;
}
