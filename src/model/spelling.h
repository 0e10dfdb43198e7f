/* Spells a traced method as reports, conversions and the store name it, from the names in events:
 *
 *     System.Collections.Generic.Dictionary<int, __Canon>.Enumerator.MoveNext()
 *     System.Array.Sort(T0[], int, int, IComparer<T0>)
 *
 * That is SPELL_AS_TRACED of types/spell.h, which gives the same from metadata. */
#pragma once

#include "base/buffer.h"
#include "model/model.h"

/* Appends it. Returns the size of the part before the parameters. */
size_t model_spell_method(const struct model *model, uint32_t id, struct buffer *out);
/* The same for a type, given its name as an event has it. */
void model_spell_type(const char *name, struct buffer *out);
/* "" if it is not known. */
const char *model_method_assembly(const struct model *model, uint32_t method);
