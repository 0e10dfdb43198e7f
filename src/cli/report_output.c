#include "cli/report_output.h"

#include "cli/console.h"
#include "trace/event.h"

double report_percent(double part, double all)
{
    return all ? 100 * part / all : 0;
}

double report_milliseconds(int64_t nanoseconds)
{
    return (double)nanoseconds / NANOSECONDS_PER_MILLISECOND;
}

size_t report_rows(const struct report_request *request, size_t available)
{
    return MIN_OF((size_t)request->rows, available);
}

void report_print_name(const char *name)
{
    printf("  ");
    console_print_name(stdout, *name ? name : "[none]");
    putchar('\n');
}

void report_print_notes(const char *const *notes)
{
    for (; *notes; notes++)
        printf("\n%s\n", *notes);
}

void report_print_changes(const char *heading, const struct npgo_change *changes, size_t count)
{
    if (count)
        printf("\n Change ms  Before ms   After ms  %s\n", heading);
    for (const struct npgo_change *change = changes; count--; change++) {
        double before = report_milliseconds(change->before_ns);
        double after = report_milliseconds(change->after_ns);
        printf("%+10.1f %10.1f %10.1f", after - before, before, after);
        report_print_name(*change->name ? change->name : change->assembly);
    }
}

cJSON *report_summary(const struct report_request *request)
{
    cJSON *summary = cJSON_CreateObject();
    reading_add_totals(summary, reading_totals(request->trace));
    return summary;
}

void report_add_recorded(cJSON *object, const char *name, uint64_t runs, int64_t value)
{
    cJSON_AddItemToObject(object, name, runs ? json_i64(value) : cJSON_CreateNull());
}

void report_add_notes(cJSON *object, const char *const *notes)
{
    for (cJSON *list = cJSON_AddArrayToObject(object, "notes"); *notes; notes++)
        cJSON_AddItemToArray(list, cJSON_CreateString(*notes));
}

void report_add_changes(cJSON *object, const char *name, const struct npgo_change *changes,
                        size_t count)
{
    cJSON *list = cJSON_AddArrayToObject(object, name);
    for (const struct npgo_change *change = changes; count--; change++) {
        cJSON *row = json_append_object(list);
        json_add_text(row, "method", change->name);
        json_add_text(row, "assembly", change->assembly);
        json_add_i64(row, "before_ns", change->before_ns);
        json_add_i64(row, "after_ns", change->after_ns);
    }
}
