#include "model/symbols.h"

#include "base/buffer.h"
#include "base/text.h"

#include <ctype.h>

/* A perf map spells a signature as ILDasm does, and events spell it the second way. */
static const char *const RESPELLED[][2] = {
    {"valuetype ", "value class "}, {"native uint", "unsigned int"},
    {"native int", "int"},          {"native unsigned int", "unsigned int"},
    {"uint8", "unsigned int8"},     {"uint16", "unsigned int16"},
    {"uint32", "unsigned int32"},   {"uint64", "unsigned int64"},
};

/* Returns how much of the text it has dealt with. */
static size_t respell_word(struct buffer *out, const char *text)
{
    if (*text == '[' && isalpha((unsigned char)text[1]) && strchr(text, ']')) /* an assembly */
        return strcspn(text, "]") + 1;
    for (size_t i = 0; i < COUNT_OF(RESPELLED); i++)
        if (text_starts_with(text, RESPELLED[i][0])) {
            buffer_text(out, RESPELLED[i][1]);
            return strlen(RESPELLED[i][0]);
        }
    return 0;
}

static void respell(struct buffer *out, const char *types)
{
    for (const char *at = types; *at;) {
        size_t size = at == types || strchr(" ,(<", at[-1]) ? respell_word(out, at) : 0;
        if (!size)
            buffer_u8(out, *at == '/' ? '+' : (uint8_t)*at);
        at += size ? size : 1;
    }
}

uint32_t model_add_symbol(struct model *model, const char *symbol)
{
    AUTO_FREE char *result = str_copy(symbol);
    char *name = strstr(result, "::"), *owner = strstr(result, "] "), *assembly = NULL;
    for (char *next = owner; name && next && next < name; next = strstr(next + 1, "] "))
        owner = next; /* the last, since the result may be an array */
    char *parameters = name ? strchr(name, '(') : NULL, *end = strrchr(result, ')');
    if (owner && parameters && owner < name && parameters < end) {
        *owner = 0;
        assembly = strrchr(result, '[');
    }
    if (!assembly || assembly == result || assembly[-1] != ' ' || !assembly[1])
        return model_add_label(model, symbol);

    *assembly = end[1] = 0;
    AUTO(buffer_free) struct buffer signature = {0};
    respell(&signature, result);
    buffer_u8(&signature, ' ');
    respell(&signature, parameters);
    *name = *parameters = 0;
    struct model_method method = {IDENTITY_NAME};
    method.assembly =
        model_add_assembly(model, (struct model_assembly){model_add_text(model, assembly + 1)});
    method.type_name = model_add_name(model, owner + strlen("] "));
    method.name = model_add_name(model, name + strlen("::"));
    method.signature = model_add_name(model, buffer_string(&signature));
    return model_add_method(model, method);
}
