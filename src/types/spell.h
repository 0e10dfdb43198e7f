/* Spells types and methods for people, in three degrees of detail:
 *
 *     App.Table<string>.Sorter.Sort(T0[], Range, int&)                    as a trace can give it
 *     App.Table<string>+Sorter.Sort<__Canon>(__Canon[], Lib.Range, ref int)
 *     [App]App.Table<string>+Sorter.Sort<__Canon>(!!0[], [Lib]Lib.Range, ref int) : void
 */
#pragma once

#include "types/members.h"

enum spelling {
    SPELL_SHORT = 0,
    /* Adds what tells any two apart: "[App]" before types, return types and custom modifiers. */
    SPELL_EXACT = 1,
    /* That of reports. Only the owner has its namespace, and a generic method's own arguments are
     * T0, T1 and so on. */
    SPELL_AS_TRACED = 2,
};

void type_spell(struct buffer *out, const struct type *type, enum spelling spelling);
void method_spell(struct buffer *out, const struct method *method, enum spelling spelling);
void field_spell(struct buffer *out, const struct field *field, enum spelling spelling);

/* For flags that pick methods: whether its short or traced name holds the text. As in `report
 * topN`, "(...)" stands for any parameters. */
bool method_name_holds(const struct method *method, const char *text);

/* The short spelling, which the caller frees. */
char *type_text(const struct type *type);
char *method_text(const struct method *method);
