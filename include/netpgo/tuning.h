/* Settings that belong to the whole process, which the library never changes unasked. */
#ifndef NETPGO_TUNING_H
#define NETPGO_TUNING_H

#ifdef __cplusplus
extern "C" {
#endif

/* For a program that does one job and ends: makes malloc keep what is freed for the next phase, and
 * stops SQLite from counting its memory. Call it first, before there are other threads. */
void npgo_tune_process(void);

#ifdef __cplusplus
}
#endif
#endif
