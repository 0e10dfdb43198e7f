/* The two signals that compiled code relies on. SIGURG stops a thread for a pause, so that loops
 * need no polls; it is ignored by default, and debuggers pass it on in silence. SIGSEGV is how an
 * access through null shows. What is not meant for us goes to the handler that was there before. */
#pragma once

#include "runtime/support.h"

/* Once, however often it is called. */
void signals_install(void);
/* For the calling thread. */
void signals_unblock(void);
void signals_interrupt(pthread_t thread);
