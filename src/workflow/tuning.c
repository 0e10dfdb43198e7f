#include <netpgo/tuning.h>
#include <sqlite3.h>
#include <stdlib.h>

#ifdef __GLIBC__
#include <malloc.h>
#endif

void npgo_tune_process(void)
{
    /* Counting takes a lock for each allocation. */
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
#ifdef __GLIBC__
    /* A thread's heap otherwise grows in small steps, each a system call that stops all cores. */
    mallopt(M_TOP_PAD, 4 << 20);
#endif
}
