/* report topN */
#include "cli/report_output.h"

#include <inttypes.h>

DEFINE_AUTO_PTR(npgo_hot_report_free, struct npgo_hot_report)

static void add_methods(cJSON *list, const struct npgo_hot_method *methods, size_t count)
{
    for (const struct npgo_hot_method *each = methods; count--; each++) {
        cJSON *method = json_append_object(list);
        json_add_text(method, "method", each->name);
        json_add_text(method, "assembly", each->assembly);
        json_add_u64(method, "self_samples", each->self_samples);
        json_add_u64(method, "total_samples", each->total_samples);
        json_add_u64(method, "safe_point_samples", each->safe_point_samples);
        cJSON_AddBoolToObject(method, "is_inflated", each->is_inflated);
    }
}

static cJSON *describe(const struct report_request *request, const struct npgo_hot_report *hot)
{
    cJSON *summary = report_summary(request);
    json_add_i64(summary, "interval_ns", hot->interval_ns);
    json_add_u64(summary, "running_samples", hot->running_samples);
    json_add_u64(summary, "native_samples", hot->native_samples);
    json_add_u64(summary, "waiting_samples", hot->waiting_samples);
    json_add_u64(summary, "counted_samples", hot->counted_samples);
    json_add_u64(summary, "cut_samples", hot->cut_samples);
    json_add_u64(summary, "unnamed_samples", hot->unnamed_samples);
    add_methods(cJSON_AddArrayToObject(summary, "methods"), hot->methods,
                report_rows(request, hot->method_count));
    add_methods(cJSON_AddArrayToObject(summary, "native_callers"), hot->native_callers,
                report_rows(request, hot->native_caller_count));
    report_add_notes(summary, hot->notes);
    return summary;
}

static void print_method(const struct report_request *request, const struct npgo_hot_method *method)
{
    bool has_parameters = strlen(method->name + method->short_name_size) > strlen("()");
    AUTO_FREE char *name =
        !has_parameters || args_switch(request->args, "--verbose", false)
            ? str_copy(method->name)
            : str_format("%.*s(...)", (int)method->short_name_size, method->name);
    report_print_name(name);
}

static double share(const struct npgo_hot_report *hot, uint64_t samples)
{
    return report_percent((double)samples, (double)hot->counted_samples);
}

static void print_tables(const struct report_request *request, const struct npgo_hot_report *hot,
                         struct npgo_hot_options options)
{
    size_t rows = report_rows(request, hot->method_count);
    if (!hot->method_count)
        printf("No thread was running managed code. --wall counts the other samples too.\n");
    else
        printf("Top %zu by %s %s time\n\n   # Inclusive Exclusive  Samples  Method\n", rows,
               options.by_total ? "inclusive" : "exclusive",
               options.wall_time ? "wall" : "running");
    for (size_t i = 0; i < rows; i++) {
        const struct npgo_hot_method *method = &hot->methods[i];
        printf("%4zu %8.2f%% %8.2f%% %8" PRIu64, i + 1, share(hot, method->total_samples),
               share(hot, method->self_samples), method->self_samples);
        print_method(request, method);
    }
    for (size_t i = 0; i < report_rows(request, hot->native_caller_count); i++) {
        const struct npgo_hot_method *caller = &hot->native_callers[i];
        if (!i)
            printf("\n                  Native  Samples  Called from%s\n",
                   hot->native_samples ? " (at work or blocked)" : "");
        printf("%23.2f%% %8" PRIu64, share(hot, caller->self_samples), caller->self_samples);
        print_method(request, caller);
    }
}

static void print_samples(const char *label, const struct npgo_hot_report *hot)
{
    printf("%s of %g ms: %" PRIu64 " running, %" PRIu64 " in native code, %" PRIu64 " waiting\n",
           label, report_milliseconds(hot->interval_ns), hot->running_samples, hot->native_samples,
           hot->waiting_samples);
}

static npgo_error *print_comparison(const struct report_request *request,
                                    const struct npgo_hot_report *hot,
                                    struct npgo_hot_options options)
{
    AUTO_PTR(npgo_hot_report_free)
    struct npgo_hot_report *before = npgo_report_hot(request->baseline, &options);
    if (!before->runs || !hot->runs)
        return error_new("the %s has no samples, so there is nothing to compare",
                         hot->runs ? "baseline" : "trace");
    size_t count;
    AUTO_FREE struct npgo_change *changes = npgo_hot_changes(before, hot, options.by_total, &count);
    if (request->as_json) {
        AUTO_PTR(cJSON_Delete) cJSON *summary = describe(request, hot);
        report_add_changes(summary, "changes", changes, report_rows(request, count));
        json_print(stdout, summary);
        return NULL;
    }
    print_samples("Before, samples", before);
    print_samples("After, samples", hot);
    report_print_changes(options.by_total ? "Method, inclusive" : "Method, exclusive", changes,
                         report_rows(request, count));
    report_print_notes(hot->notes);
    return NULL;
}

npgo_error *print_top(const struct report_request *request)
{
    struct npgo_hot_options options = {args_switch(request->args, "--inclusive", false),
                                       args_switch(request->args, "--wall", false)};
    AUTO_PTR(npgo_hot_report_free)
    struct npgo_hot_report *hot = npgo_report_hot(request->trace, &options);
    if (request->baseline)
        return print_comparison(request, hot, options);
    if (request->as_json) {
        AUTO_PTR(cJSON_Delete) cJSON *summary = describe(request, hot);
        json_print(stdout, summary);
    } else if (!hot->runs) {
        puts(hot->notes[0]);
    } else {
        print_samples("Samples", hot);
        print_tables(request, hot, options);
        report_print_notes(hot->notes);
    }
    return NULL;
}
