/* The one parser of the type names in events. It takes a name apart where it lies, a level at a
 * time, for those who spell it for people and those who look it up.
 *
 *     NS.Outer`1+Inner[System.Int32][]         CoreCLR's owner of a method, as reflection has it
 *     value class NS.Span`1<!0>&               in CoreCLR's signature, as IL has it
 *     NS.Outer.Inner<System.Int32>             Mono's owner
 *     NS.Outer`1/Inner<int, long>&             in Mono's signature
 *
 * A backslash comes before a mark that is part of a name. */
#pragma once

#include "base/memory.h"

struct span {
    const char *at, *end;
};

static inline size_t span_size(struct span span)
{
    return (size_t)(span.end - span.at);
}

/* Passes over `start` if the span begins with it. */
static inline bool span_accept(struct span *span, const char *start)
{
    size_t size = strlen(start);
    bool found = span_size(*span) >= size && memcmp(span->at, start, size) == 0;
    span->at += found ? size : 0;
    return found;
}

/* 1, -1 for a closing one, or 0. */
static inline int name_brackets_opened_by(char each)
{
    return (each == '[' || each == '<' || each == '(') -
           (each == ']' || each == '>' || each == ')');
}

/* The first `mark` outside any brackets, or the bracket that closes the span, or its end. The mark
 * is one of , + / ` & * and the space, or 0 for none. */
const char *name_find(struct span span, char mark);
/* The bracket that opens a signature's parameters. They come last: a result can have some too. */
const char *name_find_parameters(struct span signature);
/* Takes an argument off a list, or a level off a nested name, and the mark that follows it. */
struct span name_take_part(struct span *whole, char mark);
/* Returns the type's name, sets the list of its arguments, and leaves in `type` what follows them:
 * "[]", "&", "*". Arguments are in square brackets, or also in angle brackets if `has_angles`. */
struct span name_split_type(struct span *type, bool has_angles, struct span *arguments);
