#include "workflow/startup/rounds.h"

#include "base/file.h"
#include "workflow/startup/jit_counts.h"

/* Without a stated number, rounds go on until they have taken this long, within bounds. */
enum { MOST_ROUNDS = 21, MOST_UNDECIDED_ROUNDS = 9, MEASURING_SECONDS = 5 };

static size_t side_count(const struct contest *contest)
{
    return contest->contenders[SIDE_COPY].command ? SIDE_COUNT : 1;
}

static void add_printed_file(struct printed *printed, enum side side, const char *path)
{
    AUTO(file_contents_free) struct file_contents file = {0};
    npgo_error_free(file_load_regular(path, &file));
    printed_add(printed, side, file.bytes);
}

/* How much an app prints before it is stopped is a matter of luck, so a server is judged by what
 * its clients get. */
static npgo_error *check_run(struct contest *contest, enum side side, const struct run *run)
{
    const struct launch *launch = contest->launch;
    if (!contest->has_first)
        contest->first = *run;
    contest->has_first = true;
    npgo_error *error = runs_end_alike(&contest->first, run);
    if (error && !run->was_interrupted)
        launch_show_ending(launch, launch->printed);
    if (error || side_count(contest) == 1)
        return error;
    if (run->finish_line == NPGO_UNTIL_EXIT)
        add_printed_file(&contest->printed, side, launch->printed);
    add_printed_file(&contest->printed, side, launch->visit.printed);
    printed_add(&contest->printed, side, buffer_bytes(&launch->visit.answers));
    printed_end_run(&contest->printed, side);
    return NULL;
}

static npgo_error *prepare(const struct contest *contest, enum side side)
{
    return contest->prepare ? contest->prepare(contest->context, side) : NULL;
}

static npgo_error *trace_one(struct contest *contest, enum side side)
{
    struct contender *contender = &contest->contenders[side];
    AUTO(traced_run_free) struct traced_run traced = {0};
    TRY(prepare(contest, side));
    TRY(launch_traced(contest->launch, launch_options(contest->launch, contender->command),
                      &traced));
    contender->startup = jit_counts_of(&traced, NULL).startup;
    return check_run(contest, side, &traced.run);
}

npgo_error *contest_trace(struct contest *contest)
{
    for (enum side side = 0; side < side_count(contest); side++)
        TRY(error_within(trace_one(contest, side), "%s", contest->contenders[side].name));
    return NULL;
}

static npgo_error *time_one(struct contest *contest, enum side side)
{
    struct contender *contender = &contest->contenders[side];
    struct run run;
    TRY(prepare(contest, side));
    TRY(launch_timed(contest->launch, contender->command, contest->first.finish_line, &run));
    vec_push(&contender->seconds, run.seconds);
    vec_push(&contender->processor_seconds, run.processor_seconds);
    vec_push(&contender->peak_bytes, run.peak_bytes);
    return check_run(contest, side, &run);
}

/* With the minimum number of rounds, one stalled run can hide even a large difference. */
static bool is_undecided(struct contest *contest)
{
    samples *before = &contest->contenders[SIDE_ORIGINAL].seconds,
            *after = &contest->contenders[SIDE_COPY].seconds;
    return samples_compare(before, after) == NPGO_NO_DIFFERENCE;
}

static bool wants_another_round(struct contest *contest, size_t done, uint64_t began_at)
{
    if (contest->wanted_rounds)
        return done < contest->wanted_rounds;
    double seconds = (double)(uv_hrtime() - began_at) / NANOSECONDS_PER_SECOND;
    return done < FEWEST_TELLING_SAMPLES || (done < MOST_ROUNDS && seconds < MEASURING_SECONDS) ||
           (done < MOST_UNDECIDED_ROUNDS && is_undecided(contest));
}

/* The order is copy, original, original, copy. So a busy spell slows both alike, and the first
 * runs of the original enclose the copy's, whose clock then reads no other time than theirs. */
npgo_error *contest_time(struct contest *contest)
{
    if (contest->first.finish_line == NPGO_NOT_TIMED)
        return NULL;
    size_t sides = side_count(contest);
    for (struct contender *each = contest->contenders; each < contest->contenders + sides; each++)
        each->seconds.count = each->processor_seconds.count = each->peak_bytes.count = 0;
    uint64_t began_at = uv_hrtime();
    for (size_t round = 0; wants_another_round(contest, round, began_at); round++) {
        for (size_t turn = 1; turn <= sides; turn++) {
            enum side side = (round + turn) % sides;
            TRY(error_within(time_one(contest, side), "%s", contest->contenders[side].name));
        }
    }
    for (struct contender *each = contest->contenders; each < contest->contenders + sides; each++) {
        each->startup.wall_seconds = samples_spread(&each->seconds);
        each->startup.processor_seconds = samples_spread(&each->processor_seconds);
        each->startup.peak_bytes = samples_spread(&each->peak_bytes);
        each->startup.seconds = each->startup.wall_seconds.median;
    }
    return NULL;
}

void contest_free(struct contest *contest)
{
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        vec_free(&contest->contenders[side].seconds);
        vec_free(&contest->contenders[side].processor_seconds);
        vec_free(&contest->contenders[side].peak_bytes);
    }
    printed_free(&contest->printed);
}
