#include "workflow/startup/rounds.h"

/* Which thread comes first can change what the JIT compiles by a few methods. */
enum { SPARE_JIT_METHODS = 5 };

static unsigned regressions_of(const struct npgo_startup *now,
                               const struct npgo_measure_options *options)
{
    const struct npgo_startup *then = &options->baseline->startup;
    double tolerance = options->tolerance;
    unsigned found = 0;
    if ((double)now->jit_methods > (double)then->jit_methods * (1 + tolerance) + SPARE_JIT_METHODS)
        found |= NPGO_REGRESSED_JIT_METHODS;
    if (spread_exceeds(now->wall_seconds, then->wall_seconds, tolerance))
        found |= NPGO_REGRESSED_WALL_TIME;
    if (spread_exceeds(now->processor_seconds, then->processor_seconds, tolerance))
        found |= NPGO_REGRESSED_PROCESSOR_TIME;
    if (spread_exceeds(now->peak_bytes, then->peak_bytes, tolerance))
        found |= NPGO_REGRESSED_MEMORY;
    return found;
}

/* A busy spell can slow a whole batch of rounds, but seldom two. */
static npgo_error *hold_against_baseline(struct contest *contest,
                                         const struct npgo_measure_options *options,
                                         unsigned *regressions)
{
    const struct npgo_startup *startup = &contest->contenders[0].startup;
    *regressions = regressions_of(startup, options);
    if (!(*regressions & ~NPGO_REGRESSED_JIT_METHODS))
        return NULL;
    log_write(options->run.log, NPGO_LOG_INFO, "That is worse than the baseline; measuring again.");
    TRY(contest_time(contest));
    *regressions &= regressions_of(startup, options);
    return NULL;
}

npgo_error *npgo_measure(const struct npgo_measure_options *options,
                         struct npgo_measurement *measurement, unsigned *regressions)
{
    *regressions = 0;
    AUTO(launch_close) struct launch launch = {0};
    TRY(launch_open(&launch, &options->run, &options->visit));
    AUTO(contest_free)
    struct contest contest = {&launch, {{"the app", options->run.command}}, options->rounds};
    TRY(contest_trace(&contest));
    enum npgo_finish_line finish_line = contest.first.finish_line;
    if (finish_line == NPGO_UNTIL_EXIT && contest.first.status) {
        log_write(options->run.log, NPGO_LOG_WARNING, "the app exited with %d",
                  contest.first.status);
        launch_show_ending(&launch, launch.printed);
    }
    if (options->baseline && options->baseline->finish_line != finish_line)
        return error_new(
            "the baseline was timed until another point; record it again with these flags");
    TRY(contest_time(&contest));
    if (options->baseline)
        TRY(hold_against_baseline(&contest, options, regressions));
    *measurement = (struct npgo_measurement){
        finish_line, (unsigned)contest.contenders[0].seconds.count, contest.contenders[0].startup};
    return NULL;
}
