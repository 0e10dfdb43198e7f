/* Behind <netpgo/report.h>. */
#include "report/report.h"
#include "babeltrace/folders.h"
#include "base/file.h"
#include "base/output.h"
#include "model/shelf.h"
#include "trace/nettrace.h"
#include "workflow/trace.h"

static const struct {
    const char *extension;
    report_writer *write;
    enum npgo_purpose purpose;
} FORMATS[] = {
    [NPGO_FORMAT_NETTRACE] = {"nettrace"},
    [NPGO_FORMAT_SPEEDSCOPE] = {"speedscope.json", report_speedscope, NPGO_FOR_TIMELINE},
    [NPGO_FORMAT_CHROMIUM] = {"chromium.json", report_chromium, NPGO_FOR_TIMELINE},
    [NPGO_FORMAT_PPROF] = {"pb.gz", report_pprof, NPGO_FOR_HOT_METHODS},
    [NPGO_FORMAT_FOLDED] = {"folded", report_folded, NPGO_FOR_HOT_METHODS},
    [NPGO_FORMAT_CTF] = {"ctf"},
};

char *npgo_format_path(const char *path, enum npgo_format format)
{
    AUTO_FREE char *stem = path_trim(str_copy(path));
    char *dot = strrchr(path_name(stem), '.');
    if (dot && dot != path_name(stem))
        *dot = 0;
    return str_format("%s.%s", stem, FORMATS[format].extension);
}

static npgo_error *write_report(const npgo_trace *trace, const char *path, report_writer *write)
{
    TRY(output_spares(path, trace->path));
    AUTO(output_close) struct output output = {0};
    TRY(output_open(&output, path));
    write(&trace->model, output.stream);
    return output_commit(&output);
}

static npgo_error *copy_trace(const char *input, const char *output)
{
    AUTO(file_contents_free) struct file_contents file = {0};
    TRY(file_load(input, &file));
    if (!file.bytes.size || !nettrace_has_magic(file.bytes))
        return error_new("%s: not a plain .nettrace file, and only such a file can be copied as "
                         "one. Choose another format",
                         input);
    return output_write_file(output, file.bytes);
}

static npgo_error *write_ctf(const char *input, const char *path, struct npgo_read_options reading)
{
    if (file_same(input, path))
        return error_usage("%s: the output is also an input. Name another output", path);
    reading.purpose = NPGO_FOR_SUMMARY;
    AUTO(intake_free) struct intake intake = {0};
    TRY(intake_begin(&intake, input, &reading));
    AUTO(ctf_output_close) struct ctf_output output = {0};
    TRY(ctf_output_open(&output, path, &intake.stream));
    AUTO_PTR(store_close) struct store *store = NULL;
    TRY(intake_read_or_open(&intake, &store));
    if (store)
        return error_new("%s: a store does not keep every event, as CTF needs. Name its trace",
                         intake.trace->name);
    AUTO_PTR(npgo_trace_close) npgo_trace *trace = NULL;
    TRY(intake_finish(&intake, &trace));
    return ctf_output_commit(&output);
}

static bool run_has_samples(const struct model *model, const struct shelved_run *shelved,
                            bool running_only)
{
    BORROWED *run = model_borrow(model, shelved);
    VEC_EACH (thread, &run->activity.threads)
        VEC_EACH (row, &thread->samples)
            if (!running_only || row->state == SAMPLE_RUNNING)
                return true;
    return false;
}

static bool has_samples(const struct model *model, bool running_only)
{
    VEC_EACH (trace, &model->traces)
        VEC_EACH (run, &(*trace)->runs)
            if (run_has_samples(model, *run, running_only))
                return true;
    return false;
}

npgo_error *npgo_convert(const char *input, const char *output, enum npgo_format format,
                         const struct npgo_read_options *options)
{
    struct npgo_read_options reading = options ? *options : (struct npgo_read_options){0};
    if ((size_t)format >= COUNT_OF(FORMATS))
        return error_usage("there is no format %d", format);
    TRY(output_spares(output, input));
    if (format == NPGO_FORMAT_NETTRACE && (reading.providers || reading.strict))
        return error_usage("a copy is neither filtered nor checked. Choose another format");
    if (format == NPGO_FORMAT_NETTRACE)
        return copy_trace(input, output);
    if (format == NPGO_FORMAT_CTF)
        return write_ctf(input, output, reading);
    reading.purpose = FORMATS[format].purpose;
    AUTO_PTR(npgo_trace_close) npgo_trace *trace = NULL;
    TRY(npgo_trace_open(input, &reading, &trace));
    if (!has_samples(&trace->model, false))
        log_write(reading.log, NPGO_LOG_WARNING,
                  "%s: there are no samples. Collect with the provider " SAMPLE_PROFILER_PROVIDER,
                  trace->name);
    else if (format == NPGO_FORMAT_FOLDED && !has_samples(&trace->model, true))
        log_write(reading.log, NPGO_LOG_WARNING,
                  "%s: there are no samples of running threads. The other formats show waits too",
                  trace->name);
    return write_report(trace, output, FORMATS[format].write);
}

struct npgo_hot_report *npgo_report_hot(const npgo_trace *trace,
                                        const struct npgo_hot_options *options)
{
    return report_hot(&trace->model, options ? *options : (struct npgo_hot_options){0});
}

struct npgo_startup_report *npgo_report_startup(const npgo_trace *trace, int64_t until_ns)
{
    return report_startup(&trace->model, until_ns);
}

struct npgo_cost_report *npgo_report_costs(const npgo_trace *trace, enum npgo_cost_kind kind,
                                           int64_t until_ns)
{
    return report_costs(&trace->model, kind, until_ns);
}

npgo_error *npgo_report_html(const npgo_trace *trace, const char *output)
{
    return npgo_report_html_against(trace, NULL, output);
}

npgo_error *npgo_report_html_against(const npgo_trace *trace, const npgo_trace *baseline,
                                     const char *output)
{
    TRY(output_spares(output, trace->path));
    if (baseline)
        TRY(output_spares(output, baseline->path));
    AUTO(output_close) struct output page = {0};
    TRY(output_open(&page, output));
    report_html(&trace->model, baseline ? &baseline->model : NULL, page.stream);
    return output_commit(&page);
}
