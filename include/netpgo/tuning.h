/* Settings that belong to the whole process, which the library never changes unasked. */
#ifndef NETPGO_TUNING_H
#define NETPGO_TUNING_H

#ifdef __cplusplus
extern "C" {
#endif

/* Speeds imports up, by telling SQLite not to count its memory; its heap limits then do nothing.
 * Call it before there are other threads, and before SQLite is first used. */
void npgo_tune_process(void);

#ifdef __cplusplus
}
#endif
#endif
