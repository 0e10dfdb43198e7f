/* Builds the model from a collector's bytes as they arrive, so that little is left to do when the
 * trace ends. A failure here never disturbs the collection: it is kept until the trace is safe. */
#include "base/file.h"
#include "base/output.h"
#include "trace/nettrace.h"
#include "workflow/import.h"
#include "workflow/output_kind.h"

#include <errno.h>
#include <inttypes.h>
#include <netpgo/conversion.h>
#include <netpgo/create.h>

struct npgo_conversion {
    const char *output;
    enum output_kind kind;
    enum npgo_format format;
    const struct npgo_log *log;
    char *trace_path;
    npgo_store *store;

    struct intake intake;
    struct nettrace *reader;
    npgo_error *failure;
    string_vec written;
};

DEFINE_AUTO_PTR(npgo_conversion_free, npgo_conversion)

static void on_data(void *context, const void *data, size_t size)
{
    npgo_conversion *conversion = context;
    if (!conversion->failure)
        conversion->failure = nettrace_feed(conversion->reader, (struct bytes){data, size});
}

static npgo_error *tap_collector(npgo_conversion *conversion, struct npgo_collect_options *options)
{
    if (conversion->kind == OUTPUT_STORE)
        TRY(npgo_store_open(conversion->output, &conversion->store));
    /* With no log, since the collector itself tells of a cut or of lost events. */
    struct npgo_read_options reading = {conversion->store ? NPGO_FOR_ANYTHING : NPGO_FOR_PROFILE};
    TRY(intake_begin(&conversion->intake, "", &reading));
    if (conversion->store)
        import_keep_events(conversion->store, &conversion->intake);
    conversion->reader = nettrace_new(&conversion->intake.stream);
    conversion->trace_path = npgo_format_path(conversion->output, NPGO_FORMAT_NETTRACE);
    options->output = conversion->trace_path;
    options->keep_existing_files = true;
    options->on_data = on_data;
    options->data_context = conversion;
    return NULL;
}

npgo_error *npgo_conversion_new(struct npgo_collect_options *options, enum npgo_format format,
                                npgo_conversion **conversion)
{
    *conversion = NULL;
    enum output_kind kind = output_kind_of(options->output);
    if (kind == OUTPUT_TRACE && format == NPGO_FORMAT_NETTRACE)
        return NULL;
    if (options->output && strcmp(options->output, "-") == 0)
        return error_usage("--format needs the trace in a file. Name one with --output");
    AUTO_PTR(npgo_conversion_free) npgo_conversion *made = NEW(npgo_conversion);
    *made = (npgo_conversion){options->output, kind, format, options->log};
    if (kind != OUTPUT_TRACE)
        TRY(tap_collector(made, options));
    *conversion = TAKE(made);
    return NULL;
}

static void log_summary(const npgo_conversion *conversion,
                        const struct npgo_create_summary *summary)
{
    for (size_t i = 0; i < summary->missing_count; i++)
        log_write(conversion->log, NPGO_LOG_WARNING,
                  "the assembly %s was not found, which cost %" PRIu64 " method%s. Give it to "
                  "'netpgo create-mibc' as a --reference",
                  summary->missing[i].name, summary->missing[i].methods,
                  text_plural(summary->missing[i].methods));
    AUTO(buffer_free) struct buffer omitted = {0};
    for (enum npgo_omission omission = 0; omission < NPGO_OMISSION_COUNT; omission++)
        if (summary->omitted[omission])
            buffer_format(&omitted, "%s %" PRIu64 " %s",
                          omitted.size ? ";" : ". Left out:", summary->omitted[omission],
                          npgo_omission_text(omission));
    log_write(conversion->log, NPGO_LOG_INFO, "The profile has %" PRIu64 " method%s%s.",
              summary->methods, text_plural(summary->methods), buffer_string(&omitted));
}

static npgo_error *save_profile(const npgo_conversion *conversion, const npgo_trace *trace)
{
    npgo_profile *profile;
    struct npgo_create_options options = {.log = conversion->log};
    struct npgo_create_summary summary;
    TRY(npgo_profile_create(trace, &options, &profile, &summary));
    log_summary(conversion, &summary);
    struct npgo_save_options saving = {.log = conversion->log};
    npgo_error *error = npgo_profile_save(profile, conversion->output, &saving);
    npgo_profile_free(profile);
    return error;
}

static npgo_error *write_output(npgo_conversion *conversion, const char *trace_path)
{
    TRY(TAKE(conversion->failure));
    TRY(nettrace_finish(conversion->reader));
    /* Only now is the trace's name known for sure. */
    npgo_trace *unfinished = conversion->intake.trace;
    free(unfinished->path);
    free(unfinished->name);
    unfinished->path = str_copy(trace_path);
    unfinished->name = str_copy(trace_path);
    AUTO_PTR(npgo_trace_close) npgo_trace *trace = NULL;
    TRY(intake_finish(&conversion->intake, &trace));
    TRY(conversion->store ? import_trace(conversion->store, trace, &(struct npgo_import_summary){0})
                          : save_profile(conversion, trace));
    vec_push(&conversion->written, str_copy(conversion->output));
    return NULL;
}

static npgo_error *write_view(npgo_conversion *conversion, const char *trace_path)
{
    AUTO_FREE char *path = npgo_format_path(trace_path, conversion->format);
    AUTO_FREE char *extension = npgo_format_path("", conversion->format);
    AUTO(file_close) int reserved = output_create_numbered(&path, strlen(extension));
    if (reserved < 0)
        return error_system(errno, "%s: cannot write", path);
    struct npgo_read_options reading = {.log = conversion->log};
    npgo_error *error = npgo_convert(trace_path, path, conversion->format, &reading);
    if (error)
        host_remove(path);
    else
        vec_push(&conversion->written, TAKE(path));
    return error;
}

npgo_error *npgo_conversion_finish(npgo_conversion *conversion,
                                   const struct npgo_collect_status *status)
{
    npgo_error *error = conversion->reader ? write_output(conversion, status->trace_path) : NULL;
    if (!error && conversion->format != NPGO_FORMAT_NETTRACE)
        error = write_view(conversion, status->trace_path);
    return error_within(error, "the trace is kept, but not converted");
}

const char *npgo_conversion_output(const npgo_conversion *conversion, size_t index)
{
    return index < conversion->written.count ? conversion->written.items[index] : NULL;
}

void npgo_conversion_free(npgo_conversion *conversion)
{
    if (!conversion)
        return;
    if (conversion->reader)
        nettrace_free(conversion->reader);
    intake_free(&conversion->intake);
    npgo_store_close(conversion->store);
    npgo_error_free(conversion->failure);
    string_vec_free(&conversion->written);
    free(conversion->trace_path);
    free(conversion);
}
