/* Settings that belong to the whole process, which the library never changes unasked. */
#ifndef NETPGO_TUNING_H
#define NETPGO_TUNING_H

#ifdef __cplusplus
extern "C" {
#endif

/* Makes jobs a few percent faster: malloc takes memory in larger steps, and SQLite stops counting
 * its own, so that its heap limits do nothing. Call it before there are other threads, and before
 * SQLite is first used. */
void npgo_tune_process(void);

#ifdef __cplusplus
}
#endif
#endif
