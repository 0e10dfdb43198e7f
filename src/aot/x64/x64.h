/* The x86-64 processor and its calling conventions. */
#pragma once

#include "aot/target/convention.h"
#include "aot/target/processor.h"

extern const struct processor X64;
extern const struct convention X64_SYSTEM_V, X64_WINDOWS;
