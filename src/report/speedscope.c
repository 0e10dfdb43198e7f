/* speedscope's own format, https://www.speedscope.app/file-format-schema.json: an evented profile
 * for each thread, and the frames that they share. */
#include "base/drain.h"
#include "base/json.h"
#include "model/shelf.h"
#include "report/report.h"
#include "report/timeline.h"

enum { MILLISECOND_DIGITS = 6 };

struct writer {
    struct drain drain;
    struct frame_table frames;
    size_t profiles, events;
    int64_t start;
    size_t busiest;
    uint64_t most_running;
};

static void write_event(void *context, bool opens, uint32_t frame, int64_t time)
{
    struct writer *writer = context;
    struct buffer *out = &writer->drain.out;
    if (writer->events++)
        buffer_u8(out, ',');
    else
        writer->start = time;
    BUFFER_LITERAL(out, "{\"type\":\"");
    buffer_u8(out, opens ? 'O' : 'C');
    BUFFER_LITERAL(out, "\",\"frame\":");
    buffer_decimal(out, frame - 1, 0);
    BUFFER_LITERAL(out, ",\"at\":");
    buffer_decimal(out, time, MILLISECOND_DIGITS);
    buffer_u8(out, '}');
    drain_if_full(&writer->drain);
}

/* The viewer opens on the thread that ran the most. */
static void note_if_busiest(struct writer *writer, const struct model_thread *thread)
{
    uint64_t running = 0;
    VEC_EACH (row, &thread->samples)
        running += row->state == SAMPLE_RUNNING ? row->count : 0;
    if (running > writer->most_running) {
        writer->most_running = running;
        writer->busiest = writer->profiles;
    }
}

static void write_profile(struct writer *writer, const struct model_trace *trace,
                          const struct model_run *run, const struct model_thread *thread)
{
    const struct model *model = writer->frames.model;
    struct buffer *out = &writer->drain.out;
    AUTO_FREE char *thread_name = timeline_thread_name(model, run, thread);
    AUTO_FREE char *run_name = timeline_run_name(model, run);
    AUTO_FREE char *name = str_format("%s, %s", thread_name, run_name);
    note_if_busiest(writer, thread);
    buffer_text(out, writer->profiles++ ? ",\n" : "\n");
    buffer_text(out, "{\"type\":\"evented\",\"unit\":\"milliseconds\",\"name\":");
    json_append_string(out, name);
    buffer_text(out, ",\"events\":[");
    writer->events = 0;
    struct timeline timeline = {&writer->frames, CLOCK_OF_WEIGHTS, write_event, writer};
    int64_t end = timeline_replay(&timeline, trace, &run->activity, thread);
    buffer_text(out, "],\"startValue\":");
    buffer_decimal(out, writer->events ? writer->start : 0, MILLISECOND_DIGITS);
    buffer_text(out, ",\"endValue\":");
    buffer_decimal(out, end, MILLISECOND_DIGITS);
    buffer_u8(out, '}');
}

static void write_frames(struct writer *writer)
{
    struct buffer *out = &writer->drain.out;
    VEC_EACH (frame, &writer->frames.frames) {
        buffer_text(out, frame == writer->frames.frames.items ? "\n{\"name\":" : ",\n{\"name\":");
        json_append_string(out, frame->name);
        if (*frame->assembly) {
            buffer_text(out, ",\"file\":");
            json_append_string(out, frame->assembly);
        }
        buffer_u8(out, '}');
        drain_if_full(&writer->drain);
    }
}

void report_speedscope(const struct model *model, FILE *stream)
{
    struct writer writer = {{stream}, .frames = frame_table_open(model)};
    struct buffer *out = &writer.drain.out;
    buffer_text(out, "{\"$schema\":\"https://www.speedscope.app/file-format-schema.json\","
                     "\"exporter\":\"netpgo\",\"name\":");
    json_append_string(
        out, model->traces.count == 1 ? model_text(model, model->traces.items[0]->name) : "netpgo");
    buffer_text(out, ",\"profiles\":[");
    VEC_EACH (trace, &model->traces)
        VEC_EACH (shelved, &(*trace)->runs) {
            BORROWED *run = model_borrow(model, *shelved);
            VEC_EACH (thread, &run->activity.threads)
                if (thread->samples.count)
                    write_profile(&writer, *trace, run, thread);
        }
    buffer_format(out, "],\n\"activeProfileIndex\":%zu,\"shared\":{\"frames\":[", writer.busiest);
    write_frames(&writer);
    buffer_text(out, "]}}\n");
    drain_close(&writer.drain);
    frame_table_free(&writer.frames);
}
