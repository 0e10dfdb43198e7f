/* The registers of x86-64, numbered as instructions encode them. The compiler describes frames by
 * these numbers, and the runtime library reads them. */
#pragma once

enum reg {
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
    XMM0,
    XMM1,
    XMM14 = XMM0 + 14,
    XMM15,
    NO_REG,
};
