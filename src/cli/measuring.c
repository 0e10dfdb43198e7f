#include "cli/measuring.h"

#include "base/host.h"
#include "base/text.h"
#include "cli/console.h"

#include <inttypes.h>
#include <uv.h>

enum { MOST_ROUNDS = 1000, INPUT_PATIENCE_MS = 1000, COLUMN_WIDTH = 30 };

static const char *const FINISH_LINES[] = {
    [NPGO_UNTIL_EXIT] = "exit",
    [NPGO_UNTIL_STOPPING_EVENT] = "stopping event",
    [NPGO_UNTIL_FIRST_RESPONSE] = "first response",
    [NPGO_UNTIL_EXERCISED] = "end of exercise",
};

static const struct figure {
    const char *key, *label, *unit;
    double scale;
    size_t offset;
} FIGURES[] = {
    {"wall_seconds", NULL, "ms", 1e3, offsetof(struct npgo_startup, wall_seconds)},
    {"processor_seconds", "processor time", "ms", 1e3,
     offsetof(struct npgo_startup, processor_seconds)},
    {"peak_bytes", "peak memory", "MB", 1e-6, offsetof(struct npgo_startup, peak_bytes)},
};

static struct npgo_spread *spread_in(const struct npgo_startup *startup,
                                     const struct figure *figure)
{
    return (struct npgo_spread *)((char *)startup + figure->offset);
}

/* A terminal supplies none, nor does the idle pipe that ssh and build servers leave open. */
static bool is_input_supplied(void)
{
    uv_handle_type kind = uv_guess_handle(0);
    if (kind != UV_NAMED_PIPE || host_pipe_is_ready(0, INPUT_PATIENCE_MS))
        return kind == UV_FILE || kind == UV_NAMED_PIPE;
    console_print(stderr,
                  "Standard input is silent, so the app gets none; `--input -` waits for it.\n");
    return false;
}

npgo_error *running_flags_read(const struct args *args, bool leaves_input,
                               struct npgo_collect_options *run, struct npgo_visit *visit,
                               unsigned *rounds)
{
    int64_t count = 0;
    TRY(args_integer(args, "--rounds", 1, MOST_ROUNDS, &count));
    *rounds = (unsigned)count;
    struct strings urls = args_list(args, "--url");
    *visit = (struct npgo_visit){urls.items, urls.count, args_text(args, "--exercise")};
    run->command = args->command_line.items;
    run->providers = args_text(args, "--providers");
    run->child_input = args_text(args, "--input");
    TRY(stopping_flags_read(args, run));
    if (!run->child_input && !leaves_input && is_input_supplied())
        run->child_input = "-";
    return NULL;
}

const char *finish_line_text(enum npgo_finish_line finish_line)
{
    return FINISH_LINES[finish_line];
}

void startup_add_json(cJSON *object, const struct npgo_startup *startup, bool is_timed)
{
    json_add_u64(object, "jit_methods", startup->jit_methods);
    cJSON_AddNumberToObject(object, "jit_seconds", startup->jit_seconds);
    json_add_u64(object, "dynamic_methods", startup->dynamic_methods);
    cJSON_AddItemToObject(object, "seconds",
                          is_timed ? cJSON_CreateNumber(startup->seconds) : cJSON_CreateNull());
    for (const struct figure *figure = FIGURES; is_timed && figure < FIGURES + COUNT_OF(FIGURES);
         figure++) {
        const struct npgo_spread *spread = spread_in(startup, figure);
        cJSON *item = cJSON_AddObjectToObject(object, figure->key);
        cJSON_AddNumberToObject(item, "median", spread->median);
        cJSON_AddNumberToObject(item, "lower_quartile", spread->lower_quartile);
        cJSON_AddNumberToObject(item, "upper_quartile", spread->upper_quartile);
    }
}

/* Clears `is_whole` if there is no such number. */
static double number_in(const cJSON *object, const char *name, bool *is_whole)
{
    const double most = 1e18;
    double number = cJSON_GetNumberValue(cJSON_GetObjectItemCaseSensitive(object, name));
    *is_whole &= number >= 0 && number < most;
    return *is_whole ? number : 0;
}

npgo_error *measurement_read(const char *path, struct npgo_measurement *measurement)
{
    AUTO_FREE char *text = NULL;
    TRY(text_read_file(path, &text));
    AUTO_PTR(cJSON_Delete) cJSON *root = cJSON_Parse(text);
    bool is_whole = true;
    *measurement = (struct npgo_measurement){0};
    struct npgo_startup *startup = &measurement->startup;
    startup->jit_methods = (uint64_t)number_in(root, "jit_methods", &is_whole);
    startup->dynamic_methods = (uint64_t)number_in(root, "dynamic_methods", &is_whole);
    startup->jit_seconds = number_in(root, "jit_seconds", &is_whole);
    const char *until = cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(root, "timed_until"));
    for (size_t line = NPGO_UNTIL_EXIT; until && line < COUNT_OF(FINISH_LINES); line++) {
        if (!strcmp(until, FINISH_LINES[line]))
            measurement->finish_line = line;
    }
    for (const struct figure *figure = FIGURES; until && figure < FIGURES + COUNT_OF(FIGURES);
         figure++) {
        const cJSON *item = cJSON_GetObjectItemCaseSensitive(root, figure->key);
        *spread_in(startup, figure) = (struct npgo_spread){
            number_in(item, "median", &is_whole), number_in(item, "lower_quartile", &is_whole),
            number_in(item, "upper_quartile", &is_whole)};
    }
    return is_whole ? NULL : error_new("%s is not what `netpgo measure --json` prints", path);
}

/* Takes over the text. Only the last column has no need to be filled. */
static void print_cell(FILE *stream, bool is_last, char *text)
{
    fprintf(stream, "%-*s%s", is_last ? 0 : COLUMN_WIDTH, text, is_last ? "\n" : "");
    free(text);
}

static void print_figure(FILE *stream, const struct figure *figure, size_t count,
                         const struct npgo_startup *const *startups)
{
    for (size_t i = 0; i < count; i++) {
        const struct npgo_spread *spread = spread_in(startups[i], figure);
        print_cell(stream, i + 1 == count,
                   str_format("%8.1f %s (%.1f-%.1f)", spread->median * figure->scale, figure->unit,
                              spread->lower_quartile * figure->scale,
                              spread->upper_quartile * figure->scale));
    }
}

void startups_print(FILE *stream, enum npgo_finish_line finish_line, size_t count,
                    const char *const *headings, const struct npgo_startup *const *startups)
{
    if (count > 1)
        fprintf(stream, "%24s%8s%*s\n", "", headings[0], COLUMN_WIDTH, headings[1]);
    for (const struct figure *figure = FIGURES; finish_line && figure < FIGURES + COUNT_OF(FIGURES);
         figure++) {
        AUTO_FREE char *until = str_format("time to %s", FINISH_LINES[finish_line]);
        fprintf(stream, "%-24s", figure->label ? figure->label : until);
        print_figure(stream, figure, count, startups);
    }
    fprintf(stream, "%-24s", "time in the JIT");
    for (size_t i = 0; i < count; i++)
        print_cell(stream, i + 1 == count, str_format("%8.1f ms", startups[i]->jit_seconds * 1e3));
    fprintf(stream, "%-24s", "methods for the JIT");
    for (size_t i = 0; i < count; i++)
        print_cell(stream, i + 1 == count,
                   str_format("%8" PRIu64 " and %" PRIu64 " dynamic", startups[i]->jit_methods,
                              startups[i]->dynamic_methods));
    if (!finish_line)
        fputs("\nTo time the start of an app that does not exit, give --url or a stopping event.\n",
              stream);
}
