#include "aot/app/folder.h"
#include "base/output.h"
#include "base/scratch.h"
#include "base/text.h"
#include "profile/profile.h"
#include "workflow/app_run.h"

#include <netpgo/create.h>
#include <strings.h>

/* Without a stated number, rounds go on until they have taken this long, within these bounds. */
enum { FEWEST_ROUNDS = 3, MOST_ROUNDS = 21, MEASURING_SECONDS = 5 };

/* What enabling and disabling a provider runs, even after the app has begun. */
#define TRACING_METHODS "^System\\.Diagnostics\\.Tracing\\."

typedef VEC(double) times;

struct job {
    const struct npgo_optimize_options *options;
    struct npgo_optimize_summary *summary;
    char *app; /* its .dll */
    char *scratch;
    string_vec copy; /* the command that starts the compiled copy */
    struct traced_run training;
};

static void job_free(struct job *job)
{
    free(job->app);
    scratch_remove(&job->scratch);
    string_vec_free(&job->copy);
    traced_run_free(&job->training);
}

/* The word that names the app: `dotnet`'s first .dll, or else the program, as the app's launcher.
 */
static npgo_error *find_app(struct job *job, size_t *word)
{
    const char *const *command = job->options->run.command;
    if (!command || !*command)
        return error_usage("no app is named. End the command with: -- dotnet app.dll ARGS");
    bool is_host = strcmp(path_name(*command), "dotnet") == 0;
    for (*word = 0; is_host && command[*word] && !text_ends_with(command[*word], ".dll");)
        ++*word;
    AUTO_FREE char *launcher = is_host || !strchr(*command, '/') ? NULL : realpath(*command, NULL);
    if (is_host ? !command[*word] : !launcher)
        return error_usage("%s: cannot tell which app this starts. Publish the app, and give "
                           "'dotnet FOLDER/app.dll' or the path of its launcher",
                           *command);
    job->app = is_host ? str_copy(command[*word]) : str_format("%s.dll", launcher);
    if (file_is_regular(job->app))
        return NULL;
    return error_new(
        "there is no file %s%s", job->app,
        is_host ? "" : "; name a .NET app's launcher, and publish it without PublishSingleFile");
}

static void plan_copy(struct job *job, size_t app_word)
{
    const char *const *command = job->options->run.command, *name = path_name(job->app);
    int size = (int)(strlen(name) - (app_word ? 0 : strlen(".dll")));
    for (size_t i = 0; command[i]; i++)
        vec_push(&job->copy, i == app_word ? str_format("%s/%.*s", job->options->output, size, name)
                                           : str_copy(command[i]));
    vec_push(&job->copy, NULL);
}

/* All that can be refused is refused before the app has run. */
static npgo_error *prepare(struct job *job)
{
    const struct npgo_collect_options *run = &job->options->run;
    if (run->stopping_provider && !run->providers &&
        strcasecmp(run->stopping_provider, RUNTIME_PROVIDER) == 0)
        return error_usage("all of %s would slow the app badly. Give the stopping event's keyword "
                           "and level with --providers",
                           RUNTIME_PROVIDER);
    size_t app_word = 0;
    TRY(find_app(job, &app_word));
    AUTO(app_close) struct app app = {0};
    TRY(app_open(&app, job->app, &(struct app_request){0}));
    TRY(folder_check(job->options->output, &app));
    if (job->options->profile) {
        TRY(references_spare(app.references, job->options->profile));
        AUTO(output_close) struct output trial = {0};
        TRY(output_open(&trial, job->options->profile));
    }
    plan_copy(job, app_word);
    return scratch_make(file_temporary_folder(), &job->scratch);
}

static npgo_error *train(struct job *job)
{
    const struct npgo_collect_options *run = &job->options->run;
    log_write(
        run->log, NPGO_LOG_INFO, "Running %s %s", job->app,
        job->options->no_measure
            ? "once, to trace it."
            : "to trace it, and then several times more to measure; --no-measure runs it once.");
    TRY(app_run_traced(run, job->scratch, &job->training));
    if (job->training.finish_line == NPGO_UNTIL_EXIT && job->training.status)
        log_write(run->log, NPGO_LOG_WARNING,
                  "the app exited with %d. If that is a failure, the profile is of the failure; "
                  "--show-child-io shows what it says",
                  job->training.status);
    job->summary->before = job->training.startup;
    return NULL;
}

static npgo_error *compile(struct job *job)
{
    const struct npgo_log *log = job->options->run.log;
    struct npgo_create_options creating = {.from_ms = &job->training.app_begins_ms,
                                           .exclude_methods = TRACING_METHODS};
    AUTO_PTR(npgo_profile_free) npgo_profile *profile = NULL;
    TRY(npgo_profile_create(job->training.trace, &creating, &profile, NULL));
    job->summary->profiled_methods = npgo_profile_method_count(profile);
    AUTO_FREE char *path = str_format("%s/run.mibc", job->scratch);
    TRY(npgo_profile_save(profile, path, NULL));

    npgo_aot *result = NULL;
    struct npgo_aot_options compiling = {(const char *[]){path}, 1, .log = log};
    TRY(npgo_aot_compile(job->app, job->options->output, &compiling, &result));
    job->summary->compiled_methods = npgo_aot_summary(result)->compiled_count;
    job->summary->declined_methods = npgo_aot_summary(result)->declined_count;
    npgo_aot_free(result);
    /* Last, since it may be meant to lie in the output, which compiling replaces. */
    return job->options->profile ? npgo_profile_save(profile, job->options->profile, NULL) : NULL;
}

static int compare_times(const void *a, const void *b)
{
    return ORDER_OF(*(const double *)a, *(const double *)b);
}

static double median(times *seconds)
{
    vec_sort(seconds, compare_times);
    return (seconds->items[(seconds->count - 1) / 2] + seconds->items[seconds->count / 2]) / 2;
}

static bool wants_another_round(const struct job *job, size_t done, double seconds_spent)
{
    if (job->options->rounds)
        return done < job->options->rounds;
    return done < FEWEST_ROUNDS || (done < MOST_ROUNDS && seconds_spent < MEASURING_SECONDS);
}

/* In turn, so that a busy spell of the machine slows both alike. */
static npgo_error *time_both(struct job *job, const struct npgo_collect_options *original,
                             const struct npgo_collect_options *copy)
{
    AUTO_VEC times before = {0}, after = {0};
    for (double spent = 0; wants_another_round(job, after.count, spent);) {
        vec_push(&before, 0);
        vec_push(&after, 0);
        TRY(error_within(app_run_timed(original, &job->training, vec_last(&before)), "the app"));
        TRY(error_within(app_run_timed(copy, &job->training, vec_last(&after)), "the copy"));
        spent += *vec_last(&before) + *vec_last(&after);
    }
    job->summary->finish_line = job->training.finish_line;
    job->summary->rounds = (unsigned)after.count;
    job->summary->before.seconds = median(&before);
    job->summary->after.seconds = median(&after);
    return NULL;
}

static npgo_error *measure(struct job *job)
{
    struct npgo_collect_options original = job->options->run;
    original.show_child_io = false;
    struct npgo_collect_options copy = original;
    copy.command = (const char *const *)job->copy.items;
    AUTO(traced_run_free) struct traced_run after = {0};
    TRY(error_within(app_run_traced(&copy, job->scratch, &after), "the copy"));
    if (after.was_interrupted)
        return error_new("it was interrupted");
    job->summary->after = after.startup;
    job->summary->has_after = true;
    return job->training.finish_line == NPGO_NOT_TIMED ? NULL : time_both(job, &original, &copy);
}

npgo_error *npgo_optimize(const struct npgo_optimize_options *options,
                          struct npgo_optimize_summary *summary)
{
    *summary = (struct npgo_optimize_summary){0};
    AUTO(job_free) struct job job = {options, summary};
    TRY(prepare(&job));
    TRY(train(&job));
    TRY(compile(&job));
    /* A run that a person ended cannot be repeated alike. */
    if (options->no_measure || job.training.was_interrupted)
        return NULL;
    return error_within(measure(&job), "%s is written, but could not be measured", options->output);
}
