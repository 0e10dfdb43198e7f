/* What ingest knows of one process while its events go by.
 *
 * A runtime names things by handles, which are addresses: it may use one before describing it (in
 * rundown, methods come before their module) and again for something else after an unload. So a
 * handle leads to a record, made at first mention and filled in later; a description that
 * contradicts a record starts a new one. Records are numbered from 1, and only at the end does
 * link.c turn them into the model's ids. */
#pragma once

#include "model/notes.h"
#include "model/sampling.h"

struct assembly_record {
    text_id full_name;
    bool is_dynamic, is_unloaded;
};

struct module_record {
    struct model_module module;
    uint32_t assembly; /* a record */
    text_id pdb_path;
    uint8_t pdb_id[GUID_SIZE];
};

/* A type as its latest BulkType entry gives it. */
struct type_record {
    struct model_type shape; /* `assembly` is a module record; `arguments` is in `handle_lists` */
    uint32_t snapshot;
    uint64_t snapshot_epoch;
};

struct method_record {
    /* `assembly` is a module record; `owner` and `arguments` are in `snapshots`. */
    struct model_method method;
    uint64_t details_hash;
    uint32_t detail_handles; /* the owner's and the arguments', in `handle_lists` */
    uint32_t flags;          /* enum code_flag */
    uint32_t latest_compilation;
    uint64_t latest_address; /* of the body that its latest event was about */
    bool has_missed;
    uint32_t missed; /* the compilation that stands for a failed look-up, until the JIT starts */
    uint32_t linked; /* its id in the model */
};

/* The chunks so far of one method's instrumentation data. */
struct joined_counts {
    uint32_t method, chunks;
    struct buffer data;
};

struct process {
    struct model *model;
    struct model_run *run;
    struct buffer scratch;
    uint32_t pointer_size;

    struct map assembly_handles, module_handles, type_handles, method_handles;
    VEC(struct assembly_record) assemblies;
    VEC(struct module_record) modules;
    uint32_t latest_module;
    VEC(struct type_record) types;
    VEC(struct method_record) methods;
    struct interner handle_lists;
    struct type_table snapshots; /* types as they were at some moment, over module records */
    uint64_t type_epoch;  /* from 1; advances when a type or module handle changes its meaning */
    u32_vec linked_types; /* for each snapshot, its id in the model */

    /* Compilations are numbered from 1 too, and until linking their `method` is a record.
     * For each, this holds the same method's one before it. */
    u32_vec earlier_compilation;

    struct sampling sampling;
    struct joined_counts joined_counts;
};

/* A handler reads its payload, and acts only if the cursor is still good. */
typedef void event_handler(struct process *process, const struct event_note *event,
                           struct cursor *payload);
typedef void method_handler(struct process *process, const struct method_note *note);

void on_bulk_type(struct process *process, const struct types_note *note);
void on_method_details(struct process *process, const struct details_note *note);
method_handler on_jitting_started, on_entry_point, on_method_code;
event_handler on_runtime_information, on_process_info, on_universal_process;
event_handler on_assembly, on_module;
event_handler on_thread, on_thread_sample, on_kernel_sample, on_rundown, on_il_map;
event_handler on_universal_sample, on_universal_mapping, on_universal_symbol;
event_handler on_suspend, on_gc_start, on_restart, on_bridge;
event_handler on_exception, on_allocation_tick, on_allocation_sampled, on_lock_wait;
event_handler on_assembly_load, on_type_load;
void process_name_thread(struct process *process, uint64_t id, const char *name);

text_id process_text(struct process *process, struct bytes utf16);
/* The record that a handle means now; 0 for the handle 0. */
uint32_t process_module(struct process *process, uint64_t handle);
/* The record that a note is about, which it fills in. */
uint32_t process_method(struct process *process, const struct method_note *note);
/* The type that a handle means now, in `snapshots`; 0 if any part of it is not described. */
uint32_t process_type(struct process *process, uint64_t handle);
/* Turns the handles of a MethodDetails event into `owner` and `arguments`, if all are described. */
bool process_method_types(struct process *process, uint32_t handles, struct model_method *method);

/* False if the chunk completes a whole that is malformed. */
bool process_add_counts(struct process *process, const struct counts_note *note);
void process_link_counts(struct process *process);

/* Makes the run's modules, and gives every record its id in the model. */
void process_link(struct process *process);
