/* Calls the exports of Library.cs through the header that netpgo wrote. The first argument says
 * what to try; a check that fails ends the program with its line. */
#define _GNU_SOURCE
#include "library.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CHECK(condition) ((condition) ? (void)0 : (printf("line %d\n", __LINE__), exit(1)))

double host_many(int8_t a, float b, uint16_t c, double d, int64_t e, float f)
{
    return a + b * c + d * e + f;
}

Demo_Wide host_combine(Demo_Mixed a, float b, Demo_Wide c, Demo_Tiny d, Demo_Odd e, Demo_Floats f)
{
    return (Demo_Wide){a.Weight * a.Count + b, c.A + c.C + d.B, e.C, f};
}

Demo_Floats host_scale(Demo_Floats value)
{
    return (Demo_Floats){value.X * 2, value.Y * 3};
}

int host_wide_bool(int value)
{
    return value << 8;
}

/* Only its low byte counts. */
int host_narrow_bool(void)
{
    return 0x100;
}

void host_note(int value)
{
    fprintf(stderr, "note %d\n", value);
    fflush(stderr);
}

int host_number(void)
{
    return 7;
}

static Demo_Mixed adjust(Demo_Mixed value, float by)
{
    return (Demo_Mixed){value.Weight * by, value.Count + 1};
}

/* Optimised, this keeps its values in the registers that a callee must preserve. */
static void check_registers(void)
{
    static volatile double start = 1;
    static volatile long count = 3;
    double seeds[] = {1, 2, 3, 4}, a = start, b = a * 2, c = a * 3, d = a * 4, e = a * 5, f = a * 6;
    long p = count, q = p * 2, r = p * 3, s = p * 4, t = p * 5, u = p * 6, v = p * 7;
    for (long i = 0; i < count; i++) {
        CHECK(churn(seeds, 1) == 94);
        a += b, b += c, c += d, d += e, e += f, f += 1;
        p += q, q += r, r += s, s += t, t += u, u += v, v += 1;
    }
    CHECK(a + b + c + d + e + f == 157 && p + q + r + s + t + u + v == 625);
}

static void pass(void)
{
    CHECK(add(2, -5) == -3);
    CHECK(many(-1, 0.5F, 65534, 0.25, -8, 2, 255, 1.5, -2, -3, 7, 0.125F) == 33250.125);
    Demo_Tiny tiny = flip_tiny((Demo_Tiny){200, -1});
    CHECK(tiny.A == 255 && tiny.B == -56);
    Demo_Odd odd = flip_odd((Demo_Odd){1, 2, 3});
    CHECK(odd.A == 3 && odd.B == 2 && odd.C == 1);
    Demo_Floats floats = scale(2, (Demo_Floats){1.5F, -4});
    CHECK(floats.X == 3 && floats.Y == -8);
    Demo_Wide wide = combine((Demo_Mixed){2.5, 4}, 1, (Demo_Wide){100, 200, 300}, tiny, odd, floats,
                             (Demo_Mixed){0, 40});
    CHECK(wide.A == 11 && wide.B == 344 && wide.C == 41 && wide.Inner.Y == -8);

    Demo_Link second = {.Items = {0, 0, 30}}, first = {&second, .Shade = 200};
    Demo_Packed packed;
    Demo_Overlaid overlaid;
    packed.Tag = 1;
    packed.Value = 1000;
    overlaid.High = 0.5F;
    overlaid.Last = 4;
    CHECK(unusual(packed, overlaid, &first) == 1235.5);

    CHECK(call_back(&wide, adjust) == 131076);
    CHECK(wide.A == 18 && wide.B == 49 && wide.C == 9 && wide.Inner.X == 6 && wide.Inner.Y == -24);
    check_registers();
}

static _Atomic int constructions, arrivals;
enum { THREADS = 4 };

/* Keeps the class constructor running until every thread is on its way in. */
int host_slowly(void)
{
    while (arrivals < THREADS)
        usleep(100);
    usleep(1000);
    return 100 + constructions++;
}

static void *race(void *unused)
{
    arrivals++;
    CHECK(once() == 101);
    CHECK(once() == 102);
    return unused;
}

static void run_threads(void)
{
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_create(&threads[i], NULL, race, NULL) == 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    CHECK(constructions == 1);
}

enum { MOST_FRAMES = 64 };
static void *outermost; /* where `main` called from */
static volatile long stops;

#ifdef _WIN32
#include <windows.h>
#define WALK(frames) CaptureStackBackTrace(0, MOST_FRAMES, frames, NULL)
#else
#include <execinfo.h>
#include <signal.h>
#define WALK(frames) backtrace(frames, MOST_FRAMES)
#endif

/* Prints the return addresses, counted from the export, if the walk gets all the way out. */
static void check_walk(bool prints)
{
    void *frames[MOST_FRAMES];
    int count = WALK(frames), found = 0;
    while (found < count && frames[found] != outermost)
        found++;
    CHECK(found < count);
    for (int i = 0; prints && i < found; i++)
        printf("%d\n", (int)((intptr_t)frames[i] - (intptr_t)descend));
}

int64_t host_visit(int64_t value)
{
    if (!stops)
        check_walk(true);
    return value;
}

__attribute__((noinline)) static void go_down(void)
{
    outermost = __builtin_return_address(0);
    CHECK(descend(1) == 57);
}

#ifndef _WIN32
static volatile bool stepping;

/* The trap flag stops the program after each instruction. */
static void on_step(int signal, siginfo_t *info, void *context)
{
    enum { TRAP_FLAG = 0x100 };
    greg_t *flags = &((ucontext_t *)context)->uc_mcontext.gregs[REG_EFL];
    (void)signal;
    (void)info;
    *flags = stepping ? *flags | TRAP_FLAG : *flags & ~TRAP_FLAG;
    stops++;
    check_walk(false);
}

__attribute__((noinline)) static void step_down(void)
{
    void *frames[MOST_FRAMES];
    WALK(frames); /* loads the unwinder */
    outermost = __builtin_return_address(0);
    sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = on_step, .sa_flags = SA_SIGINFO}, NULL);
    stepping = true;
    __asm__ volatile("int3" ::: "memory");
    descend(1);
    stepping = false;
    printf("%ld\n", stops);
}
#endif

int main(int count, char **words)
{
    CHECK(count > 1);
    if (!strcmp(words[1], "pass"))
        pass();
    else if (!strcmp(words[1], "threads"))
        run_threads();
    else if (!strcmp(words[1], "walk"))
        go_down();
#ifndef _WIN32
    else if (!strcmp(words[1], "step"))
        step_down();
#endif
    else
        return fail(atoi(words[1]), 1 << 20);
    return puts("done") < 0;
}
