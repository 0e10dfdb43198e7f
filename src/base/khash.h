/* khash, on our allocator, so that its calls cannot fail. */
#pragma once

#include "base/memory.h"

#define kcalloc(count, size) mem_new(count, size)
#define kmalloc(size) mem_resize(NULL, 1, size)
#define krealloc(memory, size) mem_resize(memory, 1, size)

#include <htslib/khash.h>
