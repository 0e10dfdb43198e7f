/* The one way in which a method is named to people, in reports, conversions and the store:
 *
 *     System.Collections.Generic.Dictionary<int, __Canon>.Enumerator.MoveNext()
 *     System.Array.Sort(T0[], int, int, IComparer<T0>)
 *
 * The owning type has its namespace; type arguments and parameters go without. A trace does not
 * name a generic method's own arguments, so those are T0, T1 and so on. */
#pragma once

#include "base/buffer.h"
#include "model/model.h"

/* Appends it. Returns the size of the part before the parameters. */
size_t model_spell_method(const struct model *model, uint32_t id, struct buffer *out);
/* The same for a type, given its name as an event has it. */
void model_spell_type(const char *name, struct buffer *out);
/* "" if it is not known. */
const char *model_method_assembly(const struct model *model, uint32_t method);

/* For walking a runtime's names: 1, 0 or -1. */
static inline int brackets_opened_by(char each)
{
    return (each == '[' || each == '<' || each == '(') -
           (each == ']' || each == '>' || each == ')');
}
