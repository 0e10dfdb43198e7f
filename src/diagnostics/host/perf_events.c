/* Linux's perf_event_open. An event that new threads inherit can have a buffer only if it is bound
 * to one processor, so there is an event for each thread and processor, and a ring for each
 * processor. */
#include "diagnostics/kernel_samples.h"

#ifdef __linux__
#include "base/buffer.h"
#include "base/cursor.h"
#include "base/text.h"
#include "diagnostics/host.h"

#include <errno.h>
#include <inttypes.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The most that any user may lock for each processor, by default: a second of deep stacks. */
enum { RING_SIZE = 512 << 10 };

struct ring {
    int owner;
    struct perf_event_mmap_page *page; /* the data follows it; NULL until there is an owner */
};

struct kernel_samples {
    int process;
    struct kernel_listener listener;
    struct perf_event_attr wanted;
    size_t page_size;
    VEC(struct ring) rings; /* by processor */
    VEC(int) events;
    struct buffer record;
};

DEFINE_AUTO_PTR(kernel_samples_close, struct kernel_samples)

int host_stream_peer(const uv_handle_t *stream)
{
    int socket;
    return uv_fileno(stream, &socket) == 0 ? MAX_OF(host_socket_peer(socket), 0) : 0;
}

/* Returns whether it found the runtime's code. That is not so for a router, or for an emulator,
 * whose samples would be its own. */
static bool read_mappings(const struct kernel_samples *samples)
{
    AUTO_FREE char *path = str_format("/proc/%d/maps", samples->process);
    FILE *maps = fopen(path, "re");
    AUTO_FREE char *line = NULL;
    bool has_runtime = false;
    for (size_t size = 0; maps && getline(&line, &size, maps) > 0;) {
        char *rest = line;
        struct file_mapping mapping = {strtoull(strsep(&rest, "-"), NULL, 16)};
        mapping.end = strtoull(rest, &rest, 16);
        if (rest[strlen(" rw")] != 'x' || !strpbrk(rest, "/["))
            continue;
        mapping.offset = strtoull(rest + strlen(" rwxp"), NULL, 16);
        mapping.path = text_trim(strpbrk(rest, "/["));
        has_runtime |= strstr(mapping.path, "/libcoreclr.so") || strstr(mapping.path, JIT_MEMORY);
        samples->listener.on_mapping(samples->listener.context, &mapping);
    }
    if (maps)
        fclose(maps);
    return has_runtime;
}

static int open_event(struct kernel_samples *samples, int thread, int processor)
{
    for (struct perf_event_attr *wanted = &samples->wanted;;) {
        int event =
            (int)syscall(SYS_perf_event_open, wanted, thread, processor, -1, PERF_FLAG_FD_CLOEXEC);
        if (event < 0 && errno == EACCES && !wanted->exclude_kernel)
            wanted->exclude_kernel = true; /* all that most systems allow an ordinary user */
        else if (event < 0 && errno == EINVAL && wanted->inherit_thread)
            wanted->inherit_thread = false; /* before Linux 5.13; take_record drops the children */
        else
            return event;
    }
}

static npgo_error *watch(struct kernel_samples *samples, int thread, int processor)
{
    int event = open_event(samples, thread, processor);
    if (event < 0) /* a thread may have ended, and a processor be offline */
        return errno == ESRCH || errno == ENODEV ? NULL : error_system(errno, "perf_event_open");
    vec_push(&samples->events, event);
    struct ring *ring = &samples->rings.items[processor];
    if (ring->page)
        return ioctl(event, PERF_EVENT_IOC_SET_OUTPUT, ring->owner) == 0
                   ? NULL
                   : error_system(errno, "cannot share a buffer of samples");
    void *page =
        mmap(NULL, samples->page_size + RING_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, event, 0);
    if (page == MAP_FAILED)
        return error_system(errno, "cannot map a buffer of samples");
    *ring = (struct ring){event, page};
    return NULL;
}

static npgo_error *watch_threads(struct kernel_samples *samples)
{
    enum { SPARE_DESCRIPTORS = 64 };
    AUTO_FREE char *folder = str_format("/proc/%d/task", samples->process);
    AUTO(string_vec_free) string_vec threads = {0};
    if (host_list(folder, &threads) != 0)
        return error_system(errno, "%s", folder);
    struct rlimit files;
    size_t needed = threads.count * samples->rings.count + SPARE_DESCRIPTORS;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0 && needed > files.rlim_cur)
        return error_new("it would take %zu descriptors. Raise 'ulimit -n'", needed);
    VEC_EACH (thread, &threads)
        for (size_t processor = 0; processor < samples->rings.count; processor++)
            TRY(watch(samples, (int)strtol(*thread, NULL, 10), (int)processor));
    return samples->events.count ? NULL : error_system(ENODEV, "perf_event_open");
}

npgo_error *kernel_samples_open(int process, uint64_t interval,
                                const struct kernel_listener *listener,
                                struct kernel_samples **samples)
{
    AUTO_PTR(kernel_samples_close) struct kernel_samples *opened = NEW(struct kernel_samples);
    *opened = (struct kernel_samples){process, *listener};
    opened->wanted = (struct perf_event_attr){
        .type = PERF_TYPE_SOFTWARE,
        .size = sizeof opened->wanted,
        .config = PERF_COUNT_SW_CPU_CLOCK,
        .sample_period = interval,
        .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CALLCHAIN,
        .inherit = true,
        .inherit_thread = true,
        .mmap = true,
        .exclude_callchain_kernel = true,
        .use_clockid = true,
        .clockid = CLOCK_MONOTONIC,
    };
    opened->page_size = (size_t)sysconf(_SC_PAGESIZE);
    vec_resize(&opened->rings, (size_t)sysconf(_SC_NPROCESSORS_CONF));
    if (host_process_inner_id(process) != process)
        return error_new("the app numbers its threads in another PID namespace");
    if (!read_mappings(opened))
        return error_new("process %d does not run CoreCLR itself", process);
    TRY(watch_threads(opened));
    *samples = TAKE(opened);
    return NULL;
}

static void take_sample(const struct kernel_listener *listener, struct kernel_sample sample,
                        struct cursor *record)
{
    sample.ticks = cursor_u64(record);
    /* The chain starts with the mark of user code. */
    uint64_t depth = cursor_u64(record);
    cursor_skip(record, depth ? sizeof(uint64_t) : 0);
    sample.stack = cursor_rest(record);
    listener->on_sample(listener->context, &sample);
}

static void take_record(const struct kernel_samples *samples, struct perf_event_header header,
                        struct cursor record)
{
    const struct kernel_listener *listener = &samples->listener;
    if (header.type == PERF_RECORD_LOST) {
        cursor_skip(&record, sizeof(uint64_t)); /* the event's id */
        listener->on_loss(listener->context, cursor_u64(&record));
        return;
    }
    if (cursor_u32(&record) != (uint32_t)samples->process)
        return;
    struct kernel_sample sample = {.thread = cursor_u32(&record)};
    sample.is_in_kernel = (header.misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL;
    if (header.type == PERF_RECORD_SAMPLE)
        take_sample(listener, sample, &record);
    if (header.type != PERF_RECORD_MMAP)
        return;
    struct file_mapping mapping = {cursor_u64(&record)};
    mapping.end = mapping.start + cursor_u64(&record);
    mapping.offset = cursor_u64(&record);
    mapping.path = cursor_string(&record);
    listener->on_mapping(listener->context, &mapping);
}

static void read_ring(struct kernel_samples *samples, struct perf_event_mmap_page *page)
{
    const uint8_t *data = (const uint8_t *)page + samples->page_size;
    uint64_t head = __atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE);
    /* A record may wrap round the end, so all are copied out first. */
    size_t start = page->data_tail % RING_SIZE, size = head - page->data_tail;
    size_t before_end = MIN_OF(size, RING_SIZE - start);
    samples->record.size = 0;
    buffer_append(&samples->record, data + start, before_end);
    buffer_append(&samples->record, data, size - before_end);
    __atomic_store_n(&page->data_tail, head, __ATOMIC_RELEASE);
    for (struct cursor all = cursor_over(buffer_bytes(&samples->record), 0); cursor_left(&all);) {
        struct perf_event_header header;
        cursor_copy(&all, &header, sizeof header);
        take_record(samples, header, cursor_split(&all, header.size - sizeof header));
    }
}

void kernel_samples_read(struct kernel_samples *samples)
{
    VEC_EACH (ring, &samples->rings)
        if (ring->page)
            read_ring(samples, ring->page);
}

void kernel_samples_close(struct kernel_samples *samples)
{
    VEC_EACH (ring, &samples->rings)
        if (ring->page)
            munmap(ring->page, samples->page_size + RING_SIZE);
    VEC_EACH (event, &samples->events)
        close(*event);
    vec_free(&samples->rings);
    vec_free(&samples->events);
    buffer_free(&samples->record);
    free(samples);
}
#else
int host_stream_peer(const uv_handle_t *stream)
{
    (void)stream;
    return 0;
}

npgo_error *kernel_samples_open(int process, uint64_t interval,
                                const struct kernel_listener *listener,
                                struct kernel_samples **samples)
{
    (void)process, (void)interval, (void)listener, (void)samples;
    return error_new("only Linux has a sampler that netpgo can use");
}

void kernel_samples_read(struct kernel_samples *samples)
{
    (void)samples;
}

void kernel_samples_close(struct kernel_samples *samples)
{
    (void)samples;
}
#endif
