/* Recording a trace from a .NET runtime: one that is running, one that we launch, or one that
 * connects from a device. docs/collecting.md describes the options, as the command's flags. */
#ifndef NETPGO_COLLECT_H
#define NETPGO_COLLECT_H

#include <netpgo/device.h>
#include <netpgo/error.h>
#include <netpgo/stop.h>
#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct npgo_collector npgo_collector;

enum npgo_collect_phase {
    NPGO_COLLECT_WAITING, /* for a runtime */
    NPGO_COLLECT_RECORDING,
    NPGO_COLLECT_STOPPING, /* the runtime is sending its rundown */
    NPGO_COLLECT_FINISHED, /* the trace is closed; a launched app may still run */
};

struct npgo_collect_status {
    enum npgo_collect_phase phase;
    const char *trace_path; /* NULL until data arrives */
    uint64_t bytes, events, lost_events;
    double seconds;                /* since the session opened */
    bool whole;                    /* the trace has its end mark */
    bool stopped;                  /* by us, as opposed to ending with the app */
    double stopping_event_seconds; /* when that came, by the trace's clock; 0 if it did not */
    int app_id;                    /* of a launched app */
    bool app_ended_by_itself;
    int app_status; /* once it has ended, also if we ended it */
    /* The process of a runtime that connected to us; behind a script it is not `app_id`. */
    int runtime_id;
    double app_processor_seconds; /* these two once it has ended */
    uint64_t app_peak_bytes;
};

enum npgo_rundown { NPGO_RUNDOWN_BY_PROFILE, NPGO_RUNDOWN_ON, NPGO_RUNDOWN_OFF };

/* Zero is the default throughout. The text must outlive the collector. */
struct npgo_collect_options {
    /* Exactly one way to the runtime; a device may have one of the TCP addresses with it. */
    int process_id;
    const char *process_name;
    const char *const *command;  /* closed by NULL */
    const char *diagnostic_port; /* PATH[,listen|,connect] */
    const char *tcp_listen, *tcp_connect;
    struct npgo_device device;

    const char *const *environment; /* NAME=VALUE for the command, closed by NULL */
    bool show_child_io;
    /* A file for the command to read, and one to take its output and errors; where it starts. */
    const char *child_input, *child_output, *working_folder;

    /* In dotnet-trace's syntax. With none: dotnet-common, cpu, locks and pgo. */
    const char *providers, *profiles, *clr_events, *clr_event_level;
    uint32_t buffer_megabytes; /* 256 */
    bool block_when_full;      /* .NET 11: the app waits, where it would lose events */
    enum npgo_rundown rundown;
    bool leave_suspended;

    double duration_seconds;
    const char *stopping_provider, *stopping_event, *stopping_payload; /* Field:Value,... */
    unsigned stop_triggers;                                            /* npgo_stop_trigger bits */
    /* How long a runtime may take to appear (for ever), or stay silent in rundown (a minute). */
    double runtime_timeout_seconds;

    const char *output;       /* "-" is standard output; NULL is PROGRAM_DATE_TIME.nettrace */
    bool keep_existing_files; /* if `output` exists, number the new file instead of replacing it */

    /* Optional. Both run on the collecting thread; on_progress about ten times a second. */
    void (*on_data)(void *context, const void *data, size_t size);
    void *data_context;
    void (*on_progress)(void *context, const struct npgo_collect_status *status);
    void *progress_context;
    const struct npgo_log *log;
    /* Optional. Runs once the session is open, when a launched app has run no managed code yet.
     * An error ends the app and the collection. */
    npgo_error *(*before_resume)(void *context);
    void *resume_context;
};

/* Checks the options; nothing is started yet. */
npgo_error *npgo_collector_new(const struct npgo_collect_options *options,
                               npgo_collector **collector);
/* Records until the trace ends, and sees a launched app to its end; once for each collector.
 * A trace that is cut short is no error: it is kept, and the status says so. */
npgo_error *npgo_collector_run(npgo_collector *collector);
/* Ends the session and waits for rundown; a second call stops waiting. Returns at once, and is safe
 * from any thread, a callback or a signal handler. */
void npgo_collector_stop(npgo_collector *collector);
/* Valid until the collector is freed. */
const struct npgo_collect_status *npgo_collector_status(const npgo_collector *collector);
void npgo_collector_free(npgo_collector *collector);

struct npgo_trace_profile {
    const char *name, *description, *providers;
};

/* The named sets of providers; NULL past the last. */
const struct npgo_trace_profile *npgo_trace_profile(size_t index);

struct npgo_live_process {
    int id;
    char *name; /* of the program's file */
    char *app;  /* the assembly that `dotnet` was given, without ".dll"; or NULL */
    char *path, *command_line;
    char *socket;
    bool is_router;
};

/* The runtimes and routers that have a socket in $TMPDIR, by id. Nothing is sent to them. One in a
 * container that we cannot see into has the name "container", and the id that it knows itself by.
 */
npgo_error *npgo_live_processes_list(struct npgo_live_process **processes, size_t *count);
void npgo_live_processes_free(struct npgo_live_process *processes, size_t count);

#ifdef __cplusplus
}
#endif
#endif
