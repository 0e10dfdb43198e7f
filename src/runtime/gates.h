/* The runtime's machine code, and the ways between C and managed code.
 *
 * Compiled code calls the npgo_rt_ functions. One that may collect or throw is a gate: a stub that
 * records the caller's registers in an anchor, and then calls a C function. */
#pragma once

#include "runtime/frames.h"

/* Defines npgo_rt_NAME, which calls `function` with its own arguments, all in registers. `held` is
 * a number: the bits of the argument registers that the collector must see, FIRST_ARGUMENT for one.
 */
#define GATE(name, function, held) GATE_WITH(name, function, held)
#define FIRST_ARGUMENT 0x80
#define SECOND_ARGUMENT 0x40
#define GATE_WITH(name, function, held)                                                            \
    __attribute__((used)) static __typeof__(function) *const gate_##name = function;               \
    __asm__(".pushsection .text\n"                                                                 \
            ".globl npgo_rt_" #name "\n"                                                           \
            ".type npgo_rt_" #name ", @function\n"                                                 \
            "npgo_rt_" #name ":\n"                                                                 \
            "  .cfi_startproc\n"                                                                   \
            "  mov gate_" #name "(%rip), %r11\n"                                                   \
            "  mov $" #held ", %r10d\n"                                                            \
            "  jmp gate_pass\n"                                                                    \
            "  .cfi_endproc\n"                                                                     \
            ".popsection")

/* A gate for memmove or memset, which short blocks go straight to. */
#define BLOCK_GATE(name, function, plain)                                                          \
    GATE(name##_slowly, function, 0);                                                              \
    __asm__(".pushsection .text\n"                                                                 \
            ".globl npgo_rt_" #name "\n"                                                           \
            ".type npgo_rt_" #name ", @function\n"                                                 \
            "npgo_rt_" #name ":\n"                                                                 \
            "  cmp $1024, %rdx\n"                                                                  \
            "  jb " #plain "@PLT\n"                                                                \
            "  jmp npgo_rt_" #name "_slowly@PLT\n"                                                 \
            ".popsection")

/* Defines npgo_rt_NAME as a function that neither collects nor throws. */
#define LEAF(name, function) __typeof__(function) npgo_rt_##name __attribute__((alias(#function)))

/* The start and the end of every export. */
void npgo_rt_enter(struct native_module *module);
void npgo_rt_leave(void);
/* Around a call to C. The anchor lies in the caller's frame. */
void npgo_rt_begin_call(struct anchor *anchor);
void npgo_rt_end_call(struct anchor *anchor);

/* Calls a funclet with the registers of its method's frame. */
uintptr_t funclet_call(struct native_object *exception, const struct context *context,
                       const uint8_t *funclet);
/* The return address of that call. */
extern const uint8_t funclet_return[];
/* Jumps to the context's pc, with rax 0. */
_Noreturn void context_resume(const struct context *context);
