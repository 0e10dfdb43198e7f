#include "aot/target/target.h"

#include "aot/target/processor.h"
#include "types/layout.h"

struct layouts *target_layouts_new(const struct target *target)
{
    return layouts_new(target->processor->largest_vector_alignment);
}
