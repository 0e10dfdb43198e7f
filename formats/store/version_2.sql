-- What version 2 adds to version_1.sql. A new store is made by running both. An old one is migrated
-- by running this and saving each trace again, which gives it today's totals.
PRAGMA user_version = 2;

-- Something that a thread did at a cost. The views `allocations`, `lock_waits` and `loads` read it.
CREATE TABLE incidents (
    run_id INTEGER NOT NULL REFERENCES runs,
    kind TEXT NOT NULL,             -- 'allocation', 'lock', 'assembly' or 'type'
    position INTEGER NOT NULL,      -- in the order in which they ended
    time_ns INTEGER NOT NULL,
    tid INTEGER NOT NULL,
    amount INTEGER NOT NULL,        -- the bytes that a sampled allocation stands for; else nanoseconds
    subject TEXT,                   -- the type or the assembly
    stack_id INTEGER,
    PRIMARY KEY (run_id, kind, position)
) WITHOUT ROWID;

-- The kernel's samples by the IL that they fell in, for `create-mibc --spgo`. Each body of code that
-- was sampled has a row for every IL offset that it has code for.
CREATE TABLE code_samples (
    run_id INTEGER NOT NULL REFERENCES runs,
    body INTEGER NOT NULL,
    il_offset INTEGER NOT NULL,
    method_id INTEGER NOT NULL REFERENCES methods,
    size INTEGER NOT NULL,          -- of the native code
    count INTEGER NOT NULL,
    PRIMARY KEY (run_id, body, il_offset)
) WITHOUT ROWID;
