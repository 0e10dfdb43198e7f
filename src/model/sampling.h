/* What ingest keeps of one process's stacks until its code is known, which may be only in rundown.
 *
 * Until then a frame's `method` is a site: an address, and the time at which it was first seen. New
 * code over an address retires its site, so each site means one body of code. Sites and stacks
 * count from 1. */
#pragma once

#include "model/notes.h"

/* A profile weighs the running method and its caller, over which a poll puts up to three frames. */
enum { TOPMOST_FRAMES = 6 };

/* Caches the stack that a note's stack number means, until the epoch changes. Two processes share a
 * number only if hashes collide. */
struct known_stack {
    uint32_t process, epoch, stack;
};

typedef VEC(struct known_stack) known_stack_vec;

struct site {
    uint64_t address;
    int64_t time;
    uint32_t neighbour; /* the site before it in its granule of addresses */
    uint32_t method;    /* in the model, once linked */
    uint32_t body;      /* the compilation that holds it, from 1, once linked; 0 if none */
    uint64_t running;   /* samples with it on top, once counted for linking */
};

/* The two sites that stand for no address. */
enum { SITE_NO_STACK = 1, SITE_CUT };

/* One that has begun and not yet ended. */
struct open_incident {
    enum incident_kind kind;
    uint32_t id, stack;
    int64_t time, nested; /* how long the incidents within it took */
};

/* Which IL each part of the code at an address is for. */
struct il_map {
    uint64_t address;    /* 0 until it is known */
    uint32_t method;     /* a record */
    size_t first, count; /* in `il_map_entries` */
};

struct il_map_entry {
    uint32_t native_offset, il_offset;
};

struct thread_record {
    VEC(struct open_incident) open_incidents; /* innermost last */
    struct map totals;                        /* from a stack and state to its row of samples */
    bool is_suspending_for_no_gc;
    int64_t bridge_start;
};

/* A symbol or a mapped file, from a machine-wide trace. */
struct native_range {
    uint64_t start, end;
    text_id name;
    bool is_symbol;
};

struct sampling {
    bool keeps_timeline;
    size_t deepest_frame;
    bool is_exact; /* the kernel samples at any instruction */
    bool is_running_down;
    VEC(struct site) sites;
    struct map site_at, granules, stack_index;
    known_stack_vec *known_stacks; /* shared by all processes, as the numbers are */
    uint32_t epoch;                /* advances when a site retires */
    struct map thread_numbers;
    VEC(struct thread_record) threads; /* beside those of the run's activity */
    VEC(struct native_range) native_ranges;
    struct map type_names; /* from the hash of one as an event has it to its text */
    VEC(struct il_map) il_maps;
    VEC(struct il_map_entry) il_map_entries;
    struct pause pause;
    bool is_pausing;
};

struct process;

/* The thread's place in both lists of threads. */
size_t process_thread(struct process *process, uint64_t id);
struct thread_record *process_thread_record(struct process *process,
                                            const struct event_note *event);
uint32_t process_stack(struct process *process, const struct event_note *event);
/* Call when new code is loaded at these addresses: later samples there get new sites.
 */
void process_replace_code(struct process *process, uint64_t address, uint32_t size);
void process_forget_sites(struct process *process);

/* For each event about a body of code: the map that goes with it has no address of its own. */
void process_place_il_map(struct process *process, uint32_t record, uint64_t address);
/* Ends the waits for locks that the trace ended in, as it does in a deadlock. */
void process_end_waits(struct process *process, int64_t time);

/* These three come last in linking, in this order. */
void process_link_sites(struct process *process);
void process_link_samples(struct process *process);
void process_link_code_samples(struct process *process);
void sampling_free(struct sampling *sampling);
