/* The Trace Event Format of chrome://tracing and Perfetto: each thread's sampled frames as slices,
 * and the JIT's work and the pauses as asynchronous slices, which get tracks of their own. */
#include "base/drain.h"
#include "base/json.h"
#include "model/shelf.h"
#include "report/report.h"
#include "report/timeline.h"

enum { MICROSECOND_DIGITS = 3 };

struct writer {
    struct drain drain;
    struct frame_table frames;
    struct buffer quoted; /* each frame's name as JSON, one after another */
    u64_vec quoted_ends;
    struct buffer place;  /* the process and thread, as the end of an event */
    struct map processes; /* the ids in use */
    uint64_t process;
    bool has_events;
};

static void begin_event(struct writer *writer, char phase, int64_t time)
{
    struct buffer *out = &writer->drain.out;
    buffer_append(out, ",", writer->has_events);
    writer->has_events = true;
    BUFFER_LITERAL(out, "\n{\"ph\":\"");
    buffer_u8(out, (uint8_t)phase);
    BUFFER_LITERAL(out, "\",\"ts\":");
    buffer_decimal(out, time, MICROSECOND_DIGITS);
    BUFFER_LITERAL(out, ",\"name\":");
}

static void end_event(struct writer *writer)
{
    buffer_append(&writer->drain.out, writer->place.data, writer->place.size);
    drain_if_full(&writer->drain);
}

static void set_thread(struct writer *writer, uint64_t thread)
{
    writer->place.size = 0;
    BUFFER_LITERAL(&writer->place, ",\"pid\":");
    buffer_unsigned(&writer->place, writer->process);
    BUFFER_LITERAL(&writer->place, ",\"tid\":");
    buffer_unsigned(&writer->place, thread);
    buffer_u8(&writer->place, '}');
}

static void write_frame_name(struct writer *writer, uint32_t frame)
{
    while (writer->quoted_ends.count <= frame) {
        json_append_string(&writer->quoted,
                           frame_at(&writer->frames, (uint32_t)writer->quoted_ends.count)->name);
        vec_push(&writer->quoted_ends, writer->quoted.size);
    }
    const uint64_t *end = &writer->quoted_ends.items[frame];
    buffer_append(&writer->drain.out, writer->quoted.data + end[-1], end[0] - end[-1]);
}

static void write_frame(void *context, bool opens, uint32_t frame, int64_t time)
{
    struct writer *writer = context;
    begin_event(writer, opens ? 'B' : 'E', time);
    write_frame_name(writer, frame);
    BUFFER_LITERAL(&writer->drain.out, ",\"cat\":\"sample\"");
    end_event(writer);
}

static void write_metadata(struct writer *writer, const char *kind, const char *name)
{
    begin_event(writer, 'M', 0);
    buffer_format(&writer->drain.out, "\"%s\",\"args\":{\"name\":", kind);
    json_append_string(&writer->drain.out, name);
    buffer_u8(&writer->drain.out, '}');
    end_event(writer);
}

/* `frame` is the method that the slice is about, or 0. */
static void write_slice(struct writer *writer, const char *track, uint64_t thread, int64_t time,
                        int64_t duration, uint32_t frame)
{
    set_thread(writer, thread);
    for (int is_end = 0; is_end <= 1; is_end++) {
        begin_event(writer, is_end ? 'e' : 'b', is_end ? add_wrapping(time, duration) : time);
        json_append_string(&writer->drain.out, track);
        BUFFER_LITERAL(&writer->drain.out, ",\"cat\":\"runtime\",\"id2\":{\"local\":\"");
        buffer_text(&writer->drain.out, track);
        buffer_u8(&writer->drain.out, ' ');
        buffer_unsigned(&writer->drain.out, thread);
        BUFFER_LITERAL(&writer->drain.out, "\"}");
        if (frame && !is_end) {
            buffer_text(&writer->drain.out, ",\"args\":{\"method\":");
            write_frame_name(writer, frame);
            buffer_u8(&writer->drain.out, '}');
        }
        end_event(writer);
    }
}

static void write_run(struct writer *writer, const struct model_trace *trace,
                      const struct shelved_run *shelved)
{
    const struct model *model = writer->frames.model;
    BORROWED *run = model_borrow(model, shelved);
    for (writer->process = run->facts.process; (*map_slot(&writer->processes, writer->process))++;)
        writer->process++; /* recordings of one store often share a process id */
    AUTO_FREE char *run_name = timeline_run_name(model, run);
    set_thread(writer, 0);
    write_metadata(writer, "process_name", run_name);
    struct timeline timeline = {&writer->frames, CLOCK_OF_TRACE, write_frame, writer};
    VEC_EACH (thread, &run->activity.threads) {
        if (!thread->samples.count)
            continue;
        AUTO_FREE char *thread_name = timeline_thread_name(model, run, thread);
        set_thread(writer, thread->id);
        write_metadata(writer, "thread_name", thread_name);
        timeline_replay(&timeline, trace, &run->activity, thread);
    }
    VEC_EACH (code, &run->compilations)
        if (code->duration != NO_TIME)
            write_slice(writer, "JIT", code->thread, code->time, code->duration,
                        frame_of_method(&writer->frames, code->method));
    VEC_EACH (pause, &run->activity.pauses)
        write_slice(writer, pause->kind == PAUSE_GC ? "GC pause" : "GC bridge", pause->thread,
                    pause->time, pause->duration, 0);
}

void report_chromium(const struct model *model, FILE *stream)
{
    struct writer writer = {{stream}, .frames = frame_table_open(model)};
    vec_push(&writer.quoted_ends, 0);
    buffer_text(&writer.drain.out, "{\"displayTimeUnit\":\"ms\",\"traceEvents\":[");
    VEC_EACH (trace, &model->traces)
        VEC_EACH (run, &(*trace)->runs)
            write_run(&writer, *trace, *run);
    buffer_text(&writer.drain.out, "\n]}\n");
    drain_close(&writer.drain);
    buffer_free(&writer.quoted);
    buffer_free(&writer.place);
    vec_free(&writer.quoted_ends);
    map_free(&writer.processes);
    frame_table_free(&writer.frames);
}
