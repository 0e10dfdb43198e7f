/* The managed code of the thread that runs ahead.
 *
 * The app must not see it, so it has no assembly, type or method of its own. It is lowered from IL
 * that exists only here, and goes into the side-car as the code of three instantiations of
 * Unsafe.SkipInit, which every compiler expands and so none calls. Wherever the runtime refuses our
 * code, their own IL runs, and does nothing. Each runs once, so tiering never replaces it. */
#pragma once

#include "aot/ahead/schedule.h"

enum thread_part { THREAD_START, THREAD_GUARD, THREAD_WORK, THREAD_PARTS };

/* A zeroed one has no code. */
struct ahead_thread {
    const struct method *carriers[THREAD_PARTS]; /* the instantiations */
    struct buffer bytes;
    struct metadata *file;
    const struct assembly *assembly;
    const struct method *bodies[THREAD_PARTS];
    uint32_t table_token; /* of the literal that the schedule's table takes the place of */
};

/* False if CoreLib lacks them. */
bool ahead_thread_find_carriers(struct ahead_thread *thread, const struct assembly *core);
bool ahead_thread_is_carried_by(const struct ahead_thread *thread, const struct method *method);
/* `home` is a type of the schedule's home assembly that is loaded in any case. False if CoreLib
 * lacks something that the thread needs. */
bool ahead_thread_build(struct ahead_thread *thread, struct schedule_layout layout,
                        const struct type *home);
/* Gives a need of one part for another the carrier's name. */
struct need ahead_thread_renamed(const struct ahead_thread *thread, struct need need);
bool ahead_thread_needs_table(const struct ahead_thread *thread, const struct need *need);
void ahead_thread_free(struct ahead_thread *thread);
