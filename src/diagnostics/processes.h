/* Finding the .NET processes of this machine by the sockets that their runtimes listen on. */
#pragma once

#include "base/error.h"

#include <netpgo/collect.h>

/* Also finds a process that has another $TMPDIR, or runs in a container. */
MUST_USE npgo_error *process_find_by_id(int id, struct npgo_live_process *process);
/* By the name of its program or its app; there must be exactly one. */
MUST_USE npgo_error *process_find_by_name(const char *name, struct npgo_live_process *process);
void process_free(struct npgo_live_process *process);
