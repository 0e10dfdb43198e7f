#include "aot/app/aot.h"
#include "aot/app/in_place.h"
#include "base/file.h"
#include "base/output.h"
#include "profile/profile.h"
#include "workflow/startup/host_log.h"
#include "workflow/startup/jit_counts.h"
#include "workflow/startup/rounds.h"

#include <netpgo/create.h>

/* What enabling and disabling a provider runs, even after the app has begun. */
#define TRACING_METHODS "^System\\.Diagnostics\\.Tracing\\."

DEFINE_AUTO_PTR(npgo_aot_free, npgo_aot)

struct job {
    const struct npgo_optimize_options *options;
    struct npgo_optimize_summary *summary;
    bool measures;
    struct launch launch;
    char *host_log;
    struct hosted_app hosted;
    char *output;    /* resolved; NULL in place */
    char *folder;    /* the app's */
    string_vec copy; /* the command that starts the compiled copy */
    struct folder snapshot;
    npgo_error *refusal; /* of the app, before it ran */
    struct traced_run training;
    struct jit_counts counts;
};

static void job_free(struct job *job)
{
    traced_run_free(&job->training);
    launch_close(&job->launch);
    folder_close(&job->snapshot);
    hosted_app_free(&job->hosted);
    string_vec_free(&job->copy);
    free(job->host_log);
    free(job->output);
    free(job->folder);
}

static npgo_error *try_writing(const char *path)
{
    AUTO(output_close) struct output trial = {0};
    return path ? output_open(&trial, path) : NULL;
}

/* All that can be refused is refused before the app has run: here, or in `identify`. */
static npgo_error *prepare(struct job *job)
{
    const struct npgo_optimize_options *options = job->options;
    TRY(launch_open(&job->launch, &options->run, &options->visit));
    TRY(aot_check_output(options->output, &options->compiling));
    if (options->output) {
        TRY(folder_check_place(options->output));
        job->output = path_resolved(options->output);
    }
    TRY(try_writing(options->profile));
    TRY(try_writing(options->map));
    for (size_t i = 0; i < options->compiling.profile_count; i++) {
        AUTO_PTR(npgo_profile_free) npgo_profile *profile = NULL;
        TRY(npgo_profile_open(options->compiling.profiles[i], NULL, NULL, &profile));
        if (options->profile)
            TRY(output_spares(options->profile, options->compiling.profiles[i]));
    }
    job->host_log = str_format("%s/host.log", job->launch.scratch);
    return NULL;
}

static struct aot_source source_of(struct job *job)
{
    return (struct aot_source){job->hosted.app, job->hosted.runtime_folder, &job->snapshot};
}

static npgo_error *identify(struct job *job)
{
    const struct npgo_optimize_options *options = job->options;
    TRY(host_log_read(job->host_log, &job->hosted));
    job->folder = path_folder(job->hosted.app);
    if (job->output && job->measures &&
        !hosted_app_redirect(&job->hosted, options->run.command, job->output, &job->copy))
        return error_usage(
            "%s starts %s by itself, so it cannot be made to start the copy. Leave out "
            "--measure, or compile --in-place",
            options->run.command[0], job->hosted.app);
    const char *others[] = {options->profile ? options->profile : options->map,
                            options->profile ? options->map : NULL, NULL};
    TRY(aot_reserve(source_of(job), options->output, &options->compiling, others));
    log_write(options->run.log, NPGO_LOG_INFO, "Running %s %s", job->hosted.app,
              job->measures ? "to trace it, and then several times more to measure."
                            : "once, to trace it.");
    return NULL;
}

static npgo_error *before_app_runs(void *context)
{
    struct job *job = context;
    job->refusal = identify(job);
    return job->refusal ? error_new("refused") : NULL;
}

/* A callee that the JIT inlines leaves no event, though our code may call it. Only the first
 * tier counts what loops do. */
static void plan_environment(const struct job *job, string_vec *settings)
{
    vec_push(settings, str_copy("DOTNET_JitNoInline=1"));
    vec_push(settings, str_copy("DOTNET_TieredCompilation=1"));
    for (const char *const *setting = job->options->run.environment; setting && *setting; setting++)
        vec_push(settings, str_copy(*setting));
    host_log_settings(job->host_log, settings);
    vec_push(settings, NULL);
}

static npgo_error *train(struct job *job)
{
    const struct npgo_collect_options *wanted = &job->options->run;
    struct npgo_collect_options run = launch_options(&job->launch, wanted->command);
    AUTO(string_vec_free) string_vec settings = {0};
    plan_environment(job, &settings);
    run.environment = (const char *const *)settings.items;
    run.before_resume = before_app_runs;
    run.resume_context = job;
    if (wanted->show_child_io) {
        run.show_child_io = true;
        run.child_output = NULL;
        run.child_input = wanted->child_input ? run.child_input : NULL;
    }
    AUTO_PTR(npgo_error_free) npgo_error *error = launch_traced(&job->launch, run, &job->training);
    if (error)
        return job->refusal ? job->refusal : error_within(TAKE(error), "the training run failed");
    if (job->training.run.finish_line == NPGO_UNTIL_EXIT && job->training.run.status) {
        log_write(run.log, NPGO_LOG_WARNING,
                  "the app exited with %d. If that is a failure, the profile is of the failure",
                  job->training.run.status);
        launch_show_ending(&job->launch, run.child_output);
    }
    job->counts = jit_counts_of(&job->training, NULL);
    job->summary->before = job->counts.startup;
    job->summary->spared_stubs = job->counts.stubs;
    return NULL;
}

/* Where CoreLib has no code of its own, the runtime's start is worth compiling too. */
static npgo_error *make_profile(const struct job *job, npgo_profile **profile)
{
    struct npgo_create_options creating = {0};
    if (job->counts.has_precompiled_core) {
        creating.from_ms = &job->counts.app_begins_ms;
        creating.exclude_methods = TRACING_METHODS;
        /* Without a trace, the app itself may be the first to need those methods. */
        creating.keeps_earlier_jit_work = true;
    }
    struct npgo_create_summary made;
    TRY(npgo_profile_create(job->training.trace, &creating, profile, &made));
    job->summary->profiled_methods = made.methods;
    for (int cause = NPGO_OMITTED_DYNAMIC + 1; cause < NPGO_OMISSION_COUNT; cause++)
        job->summary->unnamed_methods += made.omitted[cause];
    return NULL;
}

static npgo_error *compile(struct job *job)
{
    const struct npgo_optimize_options *options = job->options;
    AUTO_PTR(npgo_profile_free) npgo_profile *profile = NULL;
    TRY(make_profile(job, &profile));
    AUTO_FREE char *path = str_format("%s/run.mibc", job->launch.scratch);
    TRY(npgo_profile_save(profile, path, NULL));

    struct npgo_aot_options compiling = options->compiling;
    AUTO_VEC VEC(const char *) profiles = {0};
    vec_push(&profiles, path);
    for (size_t i = 0; i < compiling.profile_count; i++)
        vec_push(&profiles, compiling.profiles[i]);
    compiling.profiles = profiles.items;
    compiling.profile_count = profiles.count;
    compiling.log = options->run.log;
    AUTO_PTR(npgo_aot_free) npgo_aot *result = NULL;
    TRY(aot_compile(source_of(job), options->output, &compiling, &result));
    job->summary->compiled_methods = npgo_aot_summary(result)->compiled_count;
    job->summary->declined_methods = npgo_aot_summary(result)->declined_count;
    job->summary->passed_over_methods =
        jit_counts_of(&job->training, npgo_aot_summary(result)).passed_over;
    if (options->result)
        *options->result = TAKE(result);
    /* Last, since it may be meant to lie in the output, which compiling replaces. */
    return options->profile ? npgo_profile_save(profile, options->profile, NULL) : NULL;
}

/* Whoever starts an app by a command's name may not know where it lies, or what lies around it. */
static void tell_how_to_start(const struct job *job)
{
    const char *const *command = job->options->run.command;
    for (const char *const *word = command; *word; word++) {
        AUTO_FREE char *program = path_of_program(*word), *path = path_resolved(*word);
        if (!job->output || path_is_within(program ? program : path, job->folder))
            return;
    }
    log_write(job->options->run.log, NPGO_LOG_INFO,
              "'%s' still starts the original; the copy is %s/%s. With --in-place, the command "
              "itself gets faster, and the app still finds any files outside its folder.",
              command[0], job->options->output, path_name(job->hosted.app));
}

static npgo_error *compare(struct job *job, struct contest *contest)
{
    struct contender *before = &contest->contenders[SIDE_ORIGINAL],
                     *after = &contest->contenders[SIDE_COPY];
    TRY(contest_trace(contest));
    TRY(contest_time(contest));
    TRY(printed_check(&contest->printed));
    struct npgo_optimize_summary *summary = job->summary;
    summary->has_after = true;
    summary->finish_line = contest->first.finish_line;
    summary->rounds = (unsigned)after->seconds.count;
    summary->before = before->startup;
    summary->after = after->startup;
    summary->verdict = samples_compare(&before->seconds, &after->seconds);
    return NULL;
}

/* Takes over both, and gives the graver. */
static npgo_error *either(npgo_error *lesser, npgo_error *graver)
{
    if (!graver)
        return lesser;
    npgo_error_free(lesser);
    return graver;
}

/* The runs are of the output itself, which alone shows whether the app works from there. What they
 * write in it is then undone. */
static npgo_error *measure_copy(struct job *job, struct contest *contest)
{
    contest->contenders[SIDE_COPY].command = (const char *const *)job->copy.items;
    contest->printed = (struct printed){.folders = {job->folder, job->output}};
    AUTO(folder_close) struct folder unused = {0};
    TRY(folder_open_copy(&unused, job->output, job->output));
    npgo_error *error = compare(job, contest);
    return error_within(either(error, folder_commit(&unused)),
                        "%s is written, but could not be measured", job->options->output);
}

static npgo_error *switch_form(void *folder, enum side side)
{
    return in_place_switch(folder, side == SIDE_COPY ? FORM_COMPILED : FORM_ORIGINAL, NULL);
}

static npgo_error *measure_in_place(struct job *job, struct contest *contest)
{
    contest->prepare = switch_form;
    contest->context = job->folder;
    npgo_error *error = compare(job, contest);
    if (!error)
        return switch_form(job->folder, SIDE_COPY);
    return either(error_within(error, "%s could not be measured, and is restored", job->folder),
                  npgo_aot_restore(job->folder, NULL));
}

static npgo_error *measure(struct job *job)
{
    const char *const *command = job->options->run.command;
    AUTO(contest_free)
    struct contest contest = {&job->launch,
                              {{"the app", command}, {"the copy", command}},
                              job->options->rounds,
                              job->training.run,
                              true};
    return job->output ? measure_copy(job, &contest) : measure_in_place(job, &contest);
}

npgo_error *npgo_optimize(const struct npgo_optimize_options *options,
                          struct npgo_optimize_summary *summary)
{
    *summary = (struct npgo_optimize_summary){0};
    AUTO(job_free)
    struct job job = {options, summary,
                      !options->no_measure && (options->measure || options->rounds)};
    TRY(prepare(&job));
    TRY(train(&job));
    TRY(compile(&job));
    tell_how_to_start(&job);
    /* A run that a person ended cannot be repeated alike. */
    if (!job.measures || job.training.run.was_interrupted || !summary->compiled_methods)
        return NULL;
    return measure(&job);
}
