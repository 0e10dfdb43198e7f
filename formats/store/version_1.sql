-- The tables of the store, to which each later version adds its own file. docs/store.md explains it.
-- Times are nanoseconds since their trace began. NULL means that the trace does not say.
PRAGMA application_id = 0x4E50474F; -- "NPGO"
PRAGMA user_version = 1;

-- One recording. Another copy of it, imported later, is merged into the same row.
CREATE TABLE traces (
    trace_id INTEGER PRIMARY KEY,
    name TEXT,                      -- of the file
    format TEXT,
    format_version INTEGER NOT NULL,
    start_time_ms INTEGER NOT NULL, -- since 1970, UTC
    start_ticks INTEGER NOT NULL,   -- the machine's own clock at that moment
    pid INTEGER NOT NULL,           -- 0 if the trace covers a whole machine
    pointer_size INTEGER NOT NULL,
    processors INTEGER NOT NULL,
    sampling_interval_ns INTEGER NOT NULL,
    duration_ns INTEGER NOT NULL,
    events INTEGER NOT NULL,        -- before any provider filter
    lost_events INTEGER NOT NULL,
    truncated INTEGER NOT NULL,
    damage TEXT,                    -- what is missing or broken
    UNIQUE (start_time_ms, start_ticks, pid)
);

CREATE TABLE event_counts (
    trace_id INTEGER NOT NULL REFERENCES traces,
    provider TEXT,
    event_id INTEGER NOT NULL,
    name TEXT,
    count INTEGER NOT NULL,
    kept INTEGER NOT NULL           -- how many the provider filter let through
);
CREATE INDEX event_counts_by_trace ON event_counts (trace_id);

-- One process of one trace.
CREATE TABLE runs (
    run_id INTEGER PRIMARY KEY,
    trace_id INTEGER NOT NULL REFERENCES traces,
    pid INTEGER NOT NULL,
    name TEXT,
    command_line TEXT,
    runtime TEXT,                   -- 'CoreCLR' or 'Mono'
    runtime_version TEXT,
    os TEXT,
    architecture TEXT,
    UNIQUE (trace_id, pid)
);

-- Assemblies, types and methods are shared by all traces.
-- `fingerprint` is a hash of what tells one from another, the same in every store.
CREATE TABLE assemblies (
    assembly_id INTEGER PRIMARY KEY,
    fingerprint INTEGER NOT NULL UNIQUE,
    name TEXT NOT NULL,
    pdb_id BLOB,                    -- identifies the build
    is_dynamic INTEGER NOT NULL
);

CREATE TABLE types (
    type_id INTEGER PRIMARY KEY,
    fingerprint INTEGER NOT NULL UNIQUE,
    kind TEXT NOT NULL,             -- 'definition', 'vector', 'array', 'pointer', 'byref', 'opaque'
    assembly_id INTEGER REFERENCES assemblies,
    token INTEGER,                  -- of a definition
    rank INTEGER,                   -- of an array
    arguments TEXT                  -- JSON array of type_id: the type arguments, or the element
);

CREATE TABLE methods (
    method_id INTEGER PRIMARY KEY,
    fingerprint INTEGER NOT NULL UNIQUE,
    identity TEXT NOT NULL,         -- how well it is known: 'exact', 'token', 'name' or 'dynamic'
    assembly_id INTEGER REFERENCES assemblies,
    token INTEGER,
    type_id INTEGER REFERENCES types,
    arguments TEXT,                 -- JSON array of type_id: the method's own type arguments
    is_generic INTEGER NOT NULL,    -- it or its type
    method TEXT NOT NULL,           -- as every report spells it
    type_name TEXT,                 -- these three as the runtime spelled them
    name TEXT,
    signature TEXT
);

-- An assembly as one run loaded it.
CREATE TABLE modules (
    module_id INTEGER PRIMARY KEY,
    run_id INTEGER NOT NULL REFERENCES runs,
    assembly_id INTEGER REFERENCES assemblies,
    handle INTEGER NOT NULL,        -- the runtime's id, from load_ns to unload_ns
    path TEXT,
    full_name TEXT,
    flags INTEGER NOT NULL,         -- 0x4 dynamic, 0x20 ReadyToRun
    load_ns INTEGER,
    unload_ns INTEGER
);
CREATE INDEX modules_by_run ON modules (run_id);

-- One body of native code, or a failed look-up of a method that got none. Within a run, rows are in
-- time order. The view `jit_compilations` has those that are the JIT's work.
CREATE TABLE compilations (
    run_id INTEGER NOT NULL REFERENCES runs,
    position INTEGER NOT NULL,
    method_id INTEGER NOT NULL REFERENCES methods,
    is_precompiled INTEGER NOT NULL,
    missed_precompiled INTEGER NOT NULL, -- the runtime first looked for precompiled code in vain
    is_first_call INTEGER NOT NULL, -- the code that the method's first call waited for
    previous INTEGER,               -- the position of the code that this replaces
    tier TEXT,
    time_ns INTEGER,                -- when the JIT began or the code was found; NULL if only in rundown
    duration_ns INTEGER,            -- of the JIT's work
    unload_ns INTEGER,
    tid INTEGER,
    address INTEGER,
    size INTEGER,
    il_size INTEGER,
    handle INTEGER NOT NULL,        -- the runtime's id for the method at that time
    clr_instance INTEGER NOT NULL,
    PRIMARY KEY (run_id, position)
) WITHOUT ROWID;

CREATE TABLE threads (
    run_id INTEGER NOT NULL REFERENCES runs,
    tid INTEGER NOT NULL,
    name TEXT,
    first_span INTEGER NOT NULL,    -- its rows of `sample_spans`
    last_span INTEGER NOT NULL,
    PRIMARY KEY (run_id, tid)
) WITHOUT ROWID;

-- A frame, and through `caller_id` all those below it. Within a run, ids count from 1 without gaps
-- and a caller's is lower. Native symbols and labels such as '[unknown]' are rows of `methods` too.
CREATE TABLE stacks (
    run_id INTEGER NOT NULL REFERENCES runs,
    stack_id INTEGER NOT NULL,
    caller_id INTEGER,
    method_id INTEGER NOT NULL REFERENCES methods,
    PRIMARY KEY (run_id, stack_id)
) WITHOUT ROWID;

-- All of one thread's samples that are alike.
CREATE TABLE sample_totals (
    run_id INTEGER NOT NULL REFERENCES runs,
    tid INTEGER NOT NULL,
    total INTEGER NOT NULL,         -- counts from 0 without gaps
    count INTEGER NOT NULL,
    state TEXT NOT NULL,            -- 'running', 'native', 'waiting' or 'bridge-wait'
    stack_id INTEGER NOT NULL,      -- what they are charged to
    raw_stack_id INTEGER NOT NULL,  -- as sampled; differs if it is at a safe point
    is_at_safe_point INTEGER NOT NULL, -- taken where the thread could stop, not where it was
    PRIMARY KEY (run_id, tid, total)
) WITHOUT ROWID;

-- Samples in a row that belong to one total, a thread at a time. The view `samples` joins the two.
CREATE TABLE sample_spans (
    span_id INTEGER PRIMARY KEY,
    total INTEGER NOT NULL,
    time_ns INTEGER NOT NULL,
    length_ns INTEGER NOT NULL,     -- from the first sample to the last
    count INTEGER NOT NULL
);

-- The spans whose state is 'bridge-wait', with the time that their samples stand for.
CREATE TABLE bridge_waits (
    run_id INTEGER NOT NULL REFERENCES runs,
    time_ns INTEGER NOT NULL,
    duration_ns INTEGER NOT NULL,
    tid INTEGER NOT NULL,
    stack_id INTEGER NOT NULL
);
CREATE INDEX bridge_waits_by_time ON bridge_waits (run_id, time_ns);

-- The next two are sums over `sample_totals`. A sample counts once in a total, whatever the recursion.
CREATE TABLE method_totals (
    run_id INTEGER NOT NULL REFERENCES runs,
    method_id INTEGER NOT NULL REFERENCES methods,
    self_samples INTEGER NOT NULL,  -- these three are of running threads
    total_samples INTEGER NOT NULL,
    safe_point_samples INTEGER NOT NULL,
    native_samples INTEGER NOT NULL, -- these two with the method on top
    waiting_samples INTEGER NOT NULL,
    PRIMARY KEY (run_id, method_id)
) WITHOUT ROWID;

CREATE TABLE call_totals (
    run_id INTEGER NOT NULL REFERENCES runs,
    caller_id INTEGER NOT NULL REFERENCES methods,
    callee_id INTEGER NOT NULL REFERENCES methods,
    samples INTEGER NOT NULL,       -- of running threads
    PRIMARY KEY (run_id, caller_id, callee_id)
) WITHOUT ROWID;

CREATE TABLE pauses (
    run_id INTEGER NOT NULL REFERENCES runs,
    kind TEXT NOT NULL,             -- 'gc', or 'bridge' for a round of Android's GC bridge
    time_ns INTEGER NOT NULL,
    duration_ns INTEGER NOT NULL,
    tid INTEGER NOT NULL,
    gc_number INTEGER,              -- these four are the runtime's numbers, from GCStart
    generation INTEGER,
    reason INTEGER,
    type INTEGER
);
CREATE INDEX pauses_by_time ON pauses (run_id, kind, time_ns);

CREATE TABLE exceptions (
    run_id INTEGER NOT NULL REFERENCES runs,
    time_ns INTEGER NOT NULL,
    tid INTEGER NOT NULL,
    type TEXT,
    message TEXT,
    stack_id INTEGER NOT NULL
);
CREATE INDEX exceptions_by_run ON exceptions (run_id);

-- The view `events` joins these two.
CREATE TABLE event_types (
    event_type_id INTEGER PRIMARY KEY,
    trace_id INTEGER NOT NULL REFERENCES traces,
    provider TEXT,
    name TEXT,
    event_id INTEGER NOT NULL,
    version INTEGER NOT NULL,
    level INTEGER NOT NULL,
    keywords INTEGER NOT NULL,
    count INTEGER NOT NULL
);
CREATE INDEX event_types_by_trace ON event_types (trace_id, provider, name, event_id);

CREATE TABLE event_rows (
    event_type_id INTEGER NOT NULL REFERENCES event_types,
    time_ns INTEGER NOT NULL,
    pid INTEGER NOT NULL,
    tid INTEGER NOT NULL,
    activity_id TEXT,
    related_activity_id TEXT,
    payload TEXT NOT NULL           -- a JSON object
);

-- What the JIT's instrumentation counted: one row for each counter or histogram.
CREATE TABLE probes (
    run_id INTEGER NOT NULL REFERENCES runs,
    position INTEGER NOT NULL,
    method_id INTEGER NOT NULL REFERENCES methods,
    set_number INTEGER NOT NULL,    -- a method that was loaded twice has two sets
    il_offset INTEGER NOT NULL,
    kind TEXT,                      -- such as 'EdgeIntCount' or 'HandleHistogramTypes'
    kind_number INTEGER NOT NULL,
    other INTEGER NOT NULL,         -- of an edge, the offset that it leads to
    slots INTEGER NOT NULL,
    count INTEGER,                  -- of a counter
    PRIMARY KEY (run_id, position)
) WITHOUT ROWID;

-- The filled slots of a histogram, which hold a sample of what its probe saw. Slots that are alike
-- share a row. One with no type, method or value held something that the runtime could not name.
CREATE TABLE probe_slots (
    run_id INTEGER NOT NULL REFERENCES runs,
    position INTEGER NOT NULL,      -- of its probe
    slot INTEGER NOT NULL,          -- the first of them
    slot_bits INTEGER NOT NULL,     -- bit N stands for the slot `slot` + N
    slots INTEGER NOT NULL,         -- how many they are
    type_id INTEGER REFERENCES types,
    method_id INTEGER REFERENCES methods,
    value INTEGER,
    PRIMARY KEY (run_id, position, slot)
) WITHOUT ROWID;
