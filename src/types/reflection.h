/* Assembly-qualified type names, as .NET's reflection writes and reads them:
 *
 *     App.Outer`1+Inner[[System.Int32, System.Private.CoreLib]][], App
 */
#pragma once

#include "types/types.h"

/* Reflection has no name for a function pointer: that gets our own spelling, which does not parse.
 */
void reflection_spell(struct buffer *out, const struct type *type);
/* NULL unless the whole text is such a name. Arguments without an assembly are CoreLib's. The type
 * need not exist. */
const struct type *reflection_parse(struct type_system *system, const char *text);
