#include "runtime/signals.h"

#include "runtime/exceptions.h"
#include "runtime/threads.h"

#include <signal.h>

/* A fault below this address came through null. */
enum { NULL_REGION = 64 * 1024 };

static struct sigaction before_interrupt, before_fault;

/* False unless the signal found a managed thread in compiled code. */
static bool anchor_at_signal(const ucontext_t *signalled, struct anchor *anchor, struct site *site)
{
    static const int SAVED_AS[REGISTER_COUNT] = {
        REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP, REG_RSI, REG_RDI,
        REG_R8,  REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15,
    };
    if (!this_thread || !atomic_load(&this_thread->managed))
        return false;
    const greg_t *saved = signalled->uc_mcontext.gregs;
    *anchor = (struct anchor){.context.pc = (uintptr_t)saved[REG_RIP] + 1};
    for (size_t i = 0; i < REGISTER_COUNT; i++)
        anchor->context.registers[i] = (uintptr_t)saved[SAVED_AS[i]];
    return frame_site(&anchor->context, site);
}

/* False if there was no handler. */
static bool pass_on(const struct sigaction *before, int number, siginfo_t *info, void *signalled)
{
    if (before->sa_handler == SIG_DFL || before->sa_handler == SIG_IGN)
        return false;
    if (before->sa_flags & SA_SIGINFO)
        before->sa_sigaction(number, info, signalled);
    else
        before->sa_handler(number);
    return true;
}

/* Compiled code holds none of libc's locks, so where this parks it may use any of libc. */
static void on_interrupt(int number, siginfo_t *info, void *signalled)
{
    struct anchor anchor;
    struct site site;
    if (world_is_stopping && anchor_at_signal(signalled, &anchor, &site)) {
        struct native_state state = frame_state(site);
        if (state.stoppable) {
            anchor.held = state.pointers;
            anchor_push(&anchor);
            thread_park();
            anchor_pop(&anchor);
        }
    }
    /* Signals of one number merge, so any of them may also be the host's. */
    pass_on(&before_interrupt, number, info, signalled);
}

/* The exception leaves the handler for good, which SA_NODEFER makes harmless. */
static void on_fault(int number, siginfo_t *info, void *signalled)
{
    struct anchor anchor;
    struct site site;
    bool through_null = info->si_code == SEGV_MAPERR && (uintptr_t)info->si_addr < NULL_REGION;
    if (through_null && anchor_at_signal(signalled, &anchor, &site)) {
        anchor_push(&anchor);
        exception_raise(NATIVE_NULL_REFERENCE);
    }
    if (!pass_on(&before_fault, number, info, signalled)) {
        sigaction(number, &before_fault, NULL);
        if (info->si_code <= 0) /* it was sent; a real fault comes again by itself */
            raise(number);
    }
}

static void install(void)
{
    struct sigaction interrupt = {.sa_sigaction = on_interrupt,
                                  .sa_flags = SA_SIGINFO | SA_RESTART};
    struct sigaction fault = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_NODEFER};
    sigaction(SIGURG, &interrupt, &before_interrupt);
    sigaction(SIGSEGV, &fault, &before_fault);
}

void signals_install(void)
{
    static pthread_once_t installed = PTHREAD_ONCE_INIT;
    pthread_once(&installed, install);
}

void signals_unblock(void)
{
    sigset_t ours;
    sigemptyset(&ours);
    sigaddset(&ours, SIGURG);
    sigaddset(&ours, SIGSEGV);
    pthread_sigmask(SIG_UNBLOCK, &ours, NULL);
}

void signals_interrupt(pthread_t thread)
{
    pthread_kill(thread, SIGURG);
}
