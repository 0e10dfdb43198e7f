#include "report/timeline.h"

#include <inttypes.h>

struct open_frame {
    uint32_t stack, frame; /* the frame of a state has no stack */
};

struct replay {
    const struct timeline *timeline;
    const struct activity *activity;
    VEC(struct open_frame) open;
    u32_vec to_open; /* innermost first */
    int64_t now;
};

static void close_down_to(struct replay *replay, size_t depth)
{
    while (replay->open.count > depth)
        replay->timeline->on_frame(replay->timeline->context, false,
                                   replay->open.items[--replay->open.count].frame, replay->now);
}

static void open_frame(struct replay *replay, uint32_t stack, uint32_t frame)
{
    vec_push(&replay->open, (struct open_frame){stack, frame});
    replay->timeline->on_frame(replay->timeline->context, true, frame, replay->now);
}

/* Callers have lower numbers than callees, so two stacks meet by stepping down from the higher. */
static void move_to(struct replay *replay, const struct samples *row)
{
    size_t depth = replay->open.count;
    depth -= depth && !replay->open.items[depth - 1].stack;
    for (uint32_t stack = row->stack, open;
         (open = depth ? replay->open.items[depth - 1].stack : 0) != stack;) {
        if (open > stack) {
            depth--;
        } else {
            vec_push(&replay->to_open, stack);
            stack = activity_frame(replay->activity, stack).caller;
        }
    }
    close_down_to(replay, depth);
    struct frame_table *frames = replay->timeline->frames;
    while (replay->to_open.count) {
        uint32_t stack = replay->to_open.items[--replay->to_open.count];
        open_frame(replay, stack,
                   frame_of_method(frames, activity_frame(replay->activity, stack).method));
    }
    if (row->state != SAMPLE_RUNNING)
        open_frame(replay, 0, frame_of_state(frames, row->state));
}

static int64_t after(int64_t time, uint64_t samples, int64_t interval)
{
    __int128 later = time + (__int128)samples * interval;
    return later > INT64_MAX ? INT64_MAX : (int64_t)later;
}

int64_t timeline_replay(const struct timeline *timeline, const struct model_trace *trace,
                        const struct activity *activity, const struct model_thread *thread)
{
    int64_t interval = sampling_interval_from(trace->sampling_interval);
    struct replay replay = {timeline, activity};
    AUTO(sample_reader_close)
    struct sample_reader reader = model_read_samples(timeline->frames->model, trace, thread);
    for (struct sample_span span; sample_reader_next(&reader, &span);) {
        if (!replay.open.count)
            replay.now = MAX_OF(replay.now, span.time);
        move_to(&replay, &thread->samples.items[span.total]);
        bool has_gap = !sample_reader_adjoins(&reader, &span);
        int64_t real_end = has_gap ? after(span.last_time, 1, interval) : reader.ahead.time;
        replay.now = timeline->clock == CLOCK_OF_WEIGHTS ? after(replay.now, span.count, interval)
                                                         : MAX_OF(replay.now, real_end);
        if (has_gap)
            close_down_to(&replay, 0);
    }
    vec_free(&replay.open);
    vec_free(&replay.to_open);
    return replay.now;
}

char *timeline_thread_name(const struct model *model, const struct model_run *run,
                           const struct model_thread *thread)
{
    const char *role = model_text(model, thread->name);
    if (!*role && thread->id == run->facts.process) /* as Linux and Android number them */
        role = "main";
    return *role ? str_format("Thread %" PRIu64 " (%s)", thread->id, role)
                 : str_format("Thread %" PRIu64, thread->id);
}

char *timeline_run_name(const struct model *model, const struct model_run *run)
{
    return str_format("%s (%" PRIu32 ")",
                      run->facts.name ? model_text(model, run->facts.name) : "Process",
                      run->facts.process);
}
