/* The work of the thread that runs ahead: steps in the order of the training run, each of which
 * waits for some assemblies to be loaded.
 *
 * The thread gets it as one table, of the records below and then the steps' signatures. A gate is a
 * word that turns from 0 to 1, and goes by its offset in the table. The first word never does. */
#pragma once

#include "aot/ahead/reach.h"
#include "aot/r2r/names.h"

/* Opens when the default load context has this build. Its MVID does not tell that alone: a tool
 * that rewrites IL keeps it, and so does our copy, without whose code and stamp the JIT would be at
 * work. */
struct assembly_record {
    uint32_t is_open;
    uint32_t horizon; /* the offset of the step before which the thread may then work */
    struct guid mvid;
    uint32_t metadata_size;
    uint32_t stamp_offset,
        unstamped; /* a word of the metadata, and a value that it does not have */
};

/* Opens when two earlier gates have. */
struct gate_record {
    uint32_t is_open, first, second;
};

/* Each includes those before it. */
enum step_action {
    STEP_FINDS,    /* the handle, which loads what it names */
    STEP_PREPARES, /* the method's code */
    /* The runtime takes a virtual method whose slot is still empty for one that is prepared. */
    STEP_FILLS_SLOT,
};

struct step_record {
    uint32_t gate;
    uint32_t signature; /* of a handle, as an entry of a generic dictionary has it */
    uint32_t action;
};

/* Offsets in the table. */
struct schedule_layout {
    uint32_t assemblies, gates, steps, signatures;
};

/* It has a method or a type. */
struct step {
    const struct method *method;
    const struct type *type;
    bool prepares, has_others_code;
    uint32_t gate; /* an index: of an assembly, or REACH_MOST_ASSEMBLIES and more of a pair */
};

/* Start with a zeroed one that has these two. */
struct schedule {
    struct reaches *reaches;
    const struct assembly *home; /* whose image holds the table */
    VEC(struct step) steps;
    VEC(struct gate_record) pairs; /* with indexes for offsets */
    struct map pair_of;
    const struct stamp *stamps[REACH_MOST_ASSEMBLIES]; /* by number: those that are written */
};

/* Leaves it out if `reach` forbids it. */
void schedule_add(struct schedule *schedule, struct step step, const struct reach *reach);
/* Has one of its steps wait for more, or for ever. */
void schedule_restrict(struct schedule *schedule, struct step *step, const struct reach *reach);
/* Moves one of its steps towards the start, past that many others. */
void schedule_advance(struct schedule *schedule, struct step *step, size_t places);
struct schedule_layout schedule_layout(const struct schedule *schedule);
/* `names` are those of the home assembly's image. */
void schedule_write(const struct schedule *schedule, struct names *names, struct buffer *out);
void schedule_free(struct schedule *schedule);
