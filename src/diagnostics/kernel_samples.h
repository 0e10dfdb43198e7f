/* What a sampler needs of the host: the kernel's samples of one process, and the symbols of its
 * native files. Only Linux has them; elsewhere opening fails. */
#pragma once

#include "base/error.h"
#include "base/hash.h"

#include <uv.h>

struct kernel_sample {
    uint64_t ticks; /* nanoseconds, on the clock that the runtime's events use */
    uint64_t thread;
    bool is_in_kernel;
    struct bytes stack; /* of user code: addresses of eight bytes, innermost first */
};

/* The file behind the memory that the JIT writes code to. */
#define JIT_MEMORY "/memfd:doublemapper"

/* Executable pages of a file. */
struct file_mapping {
    uint64_t start, end, offset;
    const char *path;
};

/* What it is given lasts until the call returns. */
struct kernel_listener {
    void *context;
    void (*on_sample)(void *context, const struct kernel_sample *sample);
    void (*on_mapping)(void *context, const struct file_mapping *mapping);
    void (*on_loss)(void *context, uint64_t samples);
};

/* The process at the other end of a local connection; 0 if it cannot be seen, or sampled. */
int host_stream_peer(const uv_handle_t *stream);

struct kernel_samples;

/* Samples every thread that the process has or starts, for each `interval` nanoseconds that it
 * spends on a processor. The listener hears at once of the files that are mapped already. */
MUST_USE npgo_error *kernel_samples_open(int process, uint64_t interval,
                                         const struct kernel_listener *listener,
                                         struct kernel_samples **samples);
/* Tells the listener of what has come since the last call, in no order. */
void kernel_samples_read(struct kernel_samples *samples);
void kernel_samples_close(struct kernel_samples *samples);

struct native_symbol {
    uint64_t offset, size; /* in the file */
    const char *name;
};

typedef VEC(struct native_symbol) native_symbol_vec;

/* Appends the functions of a file, as that process sees it; none if it cannot be read. */
void native_symbols_read(int process, const char *path, struct arena *names,
                         native_symbol_vec *symbols);
