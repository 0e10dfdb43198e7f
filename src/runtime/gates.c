#include "runtime/gates.h"

#include "runtime/signals.h"
#include "runtime/threads.h"

_Static_assert(sizeof(struct anchor) == NATIVE_ANCHOR_SIZE && NATIVE_ANCHOR_SIZE == 152 &&
                   offsetof(struct anchor, held) == 8 && offsetof(struct anchor, context) == 16 &&
                   offsetof(struct context, pc) == 128 && offsetof(struct thread, anchors) == 0,
               "the machine code below knows these");

void npgo_rt_enter(struct native_module *module)
{
    if (UNLIKELY(!module->registered)) {
        signals_install();
        modules_register(module);
    }
    thread_enter();
}

void npgo_rt_leave(void)
{
    thread_leave();
}

void npgo_rt_end_call(struct anchor *anchor)
{
    thread_enter();
    anchor_pop(anchor);
}

__asm__(".pushsection .text\n"
        ".set ANCHOR_SIZE, 152\n"
        ".set HELD, 8\n"
        ".set CONTEXT, 16\n"
        ".set PC, 128\n"

        ".macro function name\n"
        "  .globl \\name\n"
        "  .type \\name, @function\n"
        "\\name:\n"
        "  .cfi_startproc\n"
        ".endm\n"

        ".macro thread_to register\n"
        "  mov this_thread@gottpoff(%rip), \\register\n"
        "  mov %fs:(\\register), \\register\n"
        ".endm\n"

        /* Fills in and links the anchor at `base`. The return address lies `depth` above rsp, and
         * r10 is what the anchor holds. */
        ".macro push_anchor base, depth\n"
        "  mov %r10, HELD(\\base)\n"
        "  mov %rbx, CONTEXT + 3*8(\\base)\n"
        "  mov %rbp, CONTEXT + 5*8(\\base)\n"
        "  .irp number, 12, 13, 14, 15\n"
        "    mov %r\\number, CONTEXT + \\number*8(\\base)\n"
        "  .endr\n"
        "  lea \\depth + 8(%rsp), %rax\n"
        "  mov %rax, CONTEXT + 4*8(\\base)\n"
        "  mov \\depth(%rsp), %rax\n"
        "  mov %rax, CONTEXT + PC(\\base)\n"
        "  thread_to %rax\n"
        "  mov (%rax), %r10\n"
        "  mov %r10, (\\base)\n"
        "  mov \\base, (%rax)\n"
        ".endm\n"

        ".macro load_saved context\n"
        "  mov 3*8(\\context), %rbx\n"
        "  mov 5*8(\\context), %rbp\n"
        "  .irp number, 12, 13, 14, 15\n"
        "    mov \\number*8(\\context), %r\\number\n"
        "  .endr\n"
        ".endm\n"

        /* Calls r11 inside an anchor. */
        ".hidden gate_pass\n"
        "function gate_pass\n"
        "  sub $ANCHOR_SIZE, %rsp\n"
        "  .cfi_adjust_cfa_offset ANCHOR_SIZE\n"
        "  mov %rsi, CONTEXT + 6*8(%rsp)\n"
        "  mov %rdi, CONTEXT + 7*8(%rsp)\n"
        "  push_anchor %rsp, ANCHOR_SIZE\n"
        "  call *%r11\n"
        "  thread_to %rcx\n"
        "  mov (%rsp), %rsi\n"
        "  mov %rsi, (%rcx)\n"
        "  add $ANCHOR_SIZE, %rsp\n"
        "  .cfi_adjust_cfa_offset -ANCHOR_SIZE\n"
        "  ret\n"
        "  .cfi_endproc\n"

        "function npgo_rt_begin_call\n"
        "  xor %r10d, %r10d\n"
        "  push_anchor %rdi, 0\n"
        "  jmp thread_leave@PLT\n"
        "  .cfi_endproc\n"

        /* A funclet need not preserve any register. */
        "function funclet_call\n"
        "  .irp register, rbx, rbp, r12, r13, r14, r15, rax\n"
        "    push %\\register\n"
        "    .cfi_adjust_cfa_offset 8\n"
        "    .cfi_rel_offset \\register, 0\n"
        "  .endr\n"
        "  load_saved %rsi\n"
        "  call *%rdx\n"
        ".globl funclet_return\n"
        "funclet_return:\n"
        "  .irp register, rcx, r15, r14, r13, r12, rbp, rbx\n"
        "    pop %\\register\n"
        "    .cfi_adjust_cfa_offset -8\n"
        "  .endr\n"
        "  ret\n"
        "  .cfi_endproc\n"

        /* The context lies below the new stack pointer, where a signal could overwrite it. */
        "function context_resume\n"
        "  load_saved %rdi\n"
        "  mov PC(%rdi), %rcx\n"
        "  xor %eax, %eax\n"
        "  mov 4*8(%rdi), %rsp\n"
        "  jmp *%rcx\n"
        "  .cfi_endproc\n"
        ".popsection");
