/* The one readable spelling of types and methods:
 *
 *     System.Collections.Generic.Dictionary<string, int>+Enumerator.MoveNext()
 *     App.Sorter.Sort<__Canon>(__Canon[], ref int)
 */
#pragma once

#include "types/members.h"

enum spelling {
    SPELL_SHORT = 0,
    /* Adds what tells any two apart: "[App]" before types, return types and custom modifiers. */
    SPELL_EXACT = 1,
};

void type_spell(struct buffer *out, const struct type *type, enum spelling spelling);
void method_spell(struct buffer *out, const struct method *method, enum spelling spelling);
void field_spell(struct buffer *out, const struct field *field, enum spelling spelling);

/* The short spelling, which the caller frees. */
char *type_text(const struct type *type);
char *method_text(const struct method *method);
