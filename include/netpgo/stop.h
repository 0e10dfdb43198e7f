/* What, besides a call, may stop a collector or a router. The default, 0, leaves the process's
 * signals and standard input alone. A signal named here has its default action afterwards. */
#ifndef NETPGO_STOP_H
#define NETPGO_STOP_H

enum npgo_stop_trigger {
    NPGO_STOP_ON_SIGINT = 1,
    NPGO_STOP_ON_SIGQUIT = 2,
    NPGO_STOP_ON_SIGTERM = 4,
    NPGO_STOP_ON_SIGHUP = 8, /* unless it is being ignored, as under nohup */
    NPGO_STOP_ON_SIGNALS = 15,
    NPGO_STOP_ON_ENTER = 16, /* typed at a terminal */
    NPGO_STOP_ON_Q = 32,     /* typed, or sent down a pipe to standard input */
};

#endif
