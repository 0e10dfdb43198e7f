#include "model/name_syntax.h"

#include <limits.h>

/* The first character that is not part of a plain name, or the end. */
static inline const char *skip_plain(const char *at, const char *end)
{
    static const bool IS_MARK[UCHAR_MAX + 1] = {
        ['['] = true, [']'] = true, ['<'] = true, ['>'] = true, ['('] = true,
        [')'] = true, [','] = true, ['+'] = true, ['`'] = true, [' '] = true,
        ['&'] = true, ['*'] = true, ['/'] = true, ['\\'] = true};
    for (;; at += 1 + (at + 1 < end)) {
        while (at < end && !IS_MARK[(unsigned char)*at])
            at++;
        if (at == end || *at != '\\')
            return at;
    }
}

const char *name_find(struct span span, char mark)
{
    for (int depth = 0; (span.at = skip_plain(span.at, span.end)) < span.end; span.at++) {
        depth += name_brackets_opened_by(*span.at);
        if (depth < 0 || (!depth && *span.at == mark))
            break;
    }
    return span.at;
}

const char *name_find_parameters(struct span signature)
{
    const char *at = signature.end;
    for (int depth = 0; at > signature.at;) {
        at--;
        depth += (*at == ')') - (*at == '(');
        if (!depth)
            break;
    }
    return at;
}

struct span name_take_part(struct span *whole, char mark)
{
    struct span part = {whole->at, name_find(*whole, mark)};
    whole->at = part.end + (part.end < whole->end);
    return part;
}

/* A '<' that starts a level is part of a generated name, such as Program+<Main>d__0. */
struct span name_split_type(struct span *type, bool has_angles, struct span *arguments)
{
    const char *at = type->at;
    for (; (at = skip_plain(at, type->end)) < type->end && *at != '[' && *at != '&' && *at != '*';
         at++) {
        if (*at != '<' || !has_angles)
            continue;
        const char *close = name_find((struct span){at + 1, type->end}, 0);
        bool starts_level = at == type->at || strchr("+./", at[-1]);
        if (!starts_level || close == type->end)
            break;
        at = close;
    }
    struct span name = {type->at, at};
    *arguments = (struct span){at, at};
    type->at = at;
    if (span_size(*type) > 1 && (*at == '<' || (*at == '[' && !strchr("],*0.", at[1])))) {
        *arguments = (struct span){at + 1, name_find((struct span){at + 1, type->end}, 0)};
        type->at = arguments->end + (arguments->end < type->end);
    }
    return name;
}
