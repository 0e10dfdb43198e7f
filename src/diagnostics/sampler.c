#include "diagnostics/sampler.h"

#include "diagnostics/native_code.h"
#include "trace/nettrace.h"

#include <uv.h>

/* The interval is the one that a runtime states in its trace's header. */
enum { INTERVAL = NANOSECONDS_PER_MILLISECOND, LONGEST_WAIT = NANOSECONDS_PER_SECOND };

struct held_sample {
    uint64_t ticks, thread;
    uint32_t type; /* enum thread_sample_type */
    uint32_t depth;
    uint64_t *addresses;
};

typedef VEC(struct held_sample) sample_vec;

struct sampler {
    struct kernel_samples *kernel;
    struct block_writer writer;
    struct native_code native;
    uint32_t sample_event;
    sample_vec arrived, held;     /* the second in time order */
    sample_vec latest_of_threads; /* without their stacks; only of threads that are still running */
    uint64_t passed, added;       /* bytes of the runtime's, and of our own */
    uint64_t left_in_block;
};

DEFINE_AUTO_PTR(sampler_close, struct sampler)

static void on_sample(void *context, const struct kernel_sample *sample)
{
    struct sampler *sampler = context;
    size_t user_frames = MIN_OF(sample->stack.size / sizeof(uint64_t),
                                (size_t)MOST_SAMPLED_FRAMES - sample->is_in_kernel);
    uint64_t *addresses = NEW_ARRAY(uint64_t, user_frames + 1);
    addresses[0] = KERNEL_ADDRESS;
    memcpy(addresses + sample->is_in_kernel, sample->stack.data, user_frames * sizeof *addresses);
    vec_push(&sampler->arrived,
             (struct held_sample){sample->ticks, sample->thread, THREAD_SAMPLE_MANAGED,
                                  (uint32_t)user_frames + sample->is_in_kernel, addresses});
}

static void on_mapping(void *context, const struct file_mapping *mapping)
{
    native_code_map(&((struct sampler *)context)->native, mapping);
}

static void on_loss(void *context, uint64_t samples)
{
    block_writer_lose(&((struct sampler *)context)->writer, (uint32_t)samples);
}

npgo_error *sampler_open(int process, struct sampler **sampler)
{
    AUTO_PTR(sampler_close) struct sampler *opened = NEW(struct sampler);
    opened->sample_event = block_writer_describe(&opened->writer, SAMPLE_PROFILER_PROVIDER, 0, "",
                                                 KERNEL_SAMPLE_VERSION);
    native_code_open(&opened->native, process, &opened->writer);
    struct kernel_listener listener = {opened, on_sample, on_mapping, on_loss};
    TRY(kernel_samples_open(process, INTERVAL, &listener, &opened->kernel));
    *sampler = TAKE(opened);
    return NULL;
}

static int compare_samples(const void *left, const void *right)
{
    const struct held_sample *a = left, *b = right;
    return ORDER_OF(a->ticks, b->ticks);
}

/* TraceEvent counts a sample until the thread's next one, so a thread that has left the processor
 * gets a closing sample with no type. `running` is a thread that is known to run at `now`. */
static void end_runs_before(struct sampler *sampler, uint64_t now, uint64_t running)
{
    size_t kept = 0;
    VEC_EACH (latest, &sampler->latest_of_threads)
        if (latest->ticks + INTERVAL * 3 / 2 < now)
            vec_push(&sampler->held, (struct held_sample){latest->ticks + INTERVAL, latest->thread,
                                                          THREAD_SAMPLE_NONE});
        else if (latest->thread != running)
            sampler->latest_of_threads.items[kept++] = *latest;
    sampler->latest_of_threads.count = kept;
}

static void take_arrivals(struct sampler *sampler, uint64_t now)
{
    size_t held = sampler->held.count;
    kernel_samples_read(sampler->kernel);
    vec_sort(&sampler->arrived, compare_samples);
    VEC_EACH (sample, &sampler->arrived) {
        end_runs_before(sampler, sample->ticks, sample->thread);
        vec_push(&sampler->latest_of_threads, (struct held_sample){sample->ticks, sample->thread});
        vec_push(&sampler->held, *sample);
    }
    sampler->arrived.count = 0;
    end_runs_before(sampler, now, 0);
    if (sampler->held.count > held)
        vec_sort(&sampler->held, compare_samples);
}

static void write_samples_before(struct sampler *sampler, uint64_t ticks, struct buffer *out)
{
    size_t kept = 0;
    VEC_EACH (sample, &sampler->held) {
        if (sample->ticks >= ticks) {
            sampler->held.items[kept++] = *sample;
            continue;
        }
        for (size_t i = 0; i < sample->depth; i++)
            native_code_announce(&sampler->native, sample->addresses[i], sample->ticks);
        struct bytes stack = {(uint8_t *)sample->addresses, sample->depth * sizeof(uint64_t)};
        struct bytes type = {(uint8_t *)&sample->type, sizeof sample->type};
        block_writer_add(&sampler->writer,
                         (struct written_event){sampler->sample_event, sample->ticks,
                                                sample->thread, stack, type});
        free(sample->addresses);
    }
    sampler->held.count = kept;
    AUTO(buffer_free) struct buffer blocks = {0};
    block_writer_flush(&sampler->writer, &blocks, sampler->passed + sampler->added);
    buffer_append(out, blocks.data, blocks.size);
    sampler->added += blocks.size;
}

/* False if too little of the block is there to tell what it is. */
static bool begin_block(struct sampler *sampler, struct bytes start, struct buffer *out)
{
    struct nettrace_block block = nettrace_peek(start, sampler->passed);
    if (block.size && sampler->passed)
        write_samples_before(sampler, block.latest_ticks, out);
    if (block.is_sequence_point)
        block_writer_forget_stacks(&sampler->writer);
    sampler->left_in_block = block.size;
    return block.size;
}

size_t sampler_merge(struct sampler *sampler, struct bytes sent, bool is_last, struct buffer *out)
{
    uint64_t now = uv_hrtime();
    take_arrivals(sampler, now);
    size_t used = 0;
    while (used < sent.size &&
           (sampler->left_in_block ||
            begin_block(sampler, (struct bytes){sent.data + used, sent.size - used}, out))) {
        size_t size = MIN_OF(sampler->left_in_block, sent.size - used);
        buffer_append(out, sent.data + used, size);
        used += size;
        sampler->passed += size;
        sampler->left_in_block -= size;
    }
    if (sampler->passed && !sampler->left_in_block)
        write_samples_before(sampler, is_last ? UINT64_MAX : now - LONGEST_WAIT, out);
    if (is_last && used < sent.size)
        buffer_append(out, sent.data + used, sent.size - used);
    return is_last ? sent.size : used;
}

void sampler_close(struct sampler *sampler)
{
    if (!sampler)
        return;
    if (sampler->kernel)
        kernel_samples_close(sampler->kernel);
    VEC_EACH (sample, &sampler->held)
        free(sample->addresses);
    vec_free(&sampler->arrived);
    vec_free(&sampler->held);
    vec_free(&sampler->latest_of_threads);
    native_code_free(&sampler->native);
    block_writer_free(&sampler->writer);
    free(sampler);
}
