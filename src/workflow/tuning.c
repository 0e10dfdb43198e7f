#include "base/host.h"

#include <netpgo/tuning.h>
#include <sqlite3.h>

void npgo_tune_process(void)
{
    /* Counting takes a lock for each allocation. */
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    host_tune_allocator();
}
