/* The 64-bit Arm processor and its calling convention. */
#pragma once

#include "aot/target/convention.h"
#include "aot/target/processor.h"

extern const struct processor ARM64;
extern const struct convention ARM64_AAPCS;
