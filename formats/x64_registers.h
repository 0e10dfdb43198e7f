/* The registers of x86-64, numbered as instructions encode them. The compiler describes frames by
 * these numbers, and the runtime library reads them. */
#pragma once

enum {
    RAX,
    RCX,
    RDX,
    RBX,
    RSP,
    RBP,
    RSI,
    RDI,
    R8,
    R9,
    R10,
    R11,
    R12,
    R13,
    R14,
    R15,
};
