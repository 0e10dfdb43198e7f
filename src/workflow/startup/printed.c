#include "workflow/startup/printed.h"

#include "base/buffer.h"
#include "base/text.h"

#include <ctype.h>

enum { MOST_WORDS_NAMED = 5, MOST_WORD_SHOWN = 40 };

static bool is_of_word(uint8_t byte)
{
    return isalnum(byte) || byte >= 0x80;
}

static bool starts_with_path(struct bytes text, const char *path)
{
    for (size_t i = 0; path[i]; i++) {
        if (i == text.size || (text.data[i] == '\\' ? '/' : (char)text.data[i]) != path[i])
            return false;
    }
    return true;
}

static void add_words(struct printed *printed, struct bytes text)
{
    for (size_t at = 0, end; at < text.size; at = end + 1) {
        for (end = at; end < text.size && is_of_word(text.data[end]);)
            end++;
        if (end == at)
            continue;
        uint32_t id = interner_add(&printed->words, text.data + at, end - at);
        vec_resize(&printed->tallies, printed->words.entries.count + 1);
        printed->tallies.items[id].now++;
        printed->tallies.items[0].now++;
    }
}

void printed_add(struct printed *printed, enum side side, struct bytes text)
{
    const char *folder = side == SIDE_COPY ? printed->folders[side] : NULL;
    AUTO(buffer_free) struct buffer moved = {0};
    for (size_t at = 0; folder && at < text.size;) {
        if (starts_with_path((struct bytes){text.data + at, text.size - at}, folder)) {
            buffer_text(&moved, printed->folders[SIDE_ORIGINAL]);
            at += strlen(folder);
        } else {
            buffer_u8(&moved, text.data[at++]);
        }
    }
    add_words(printed, folder ? buffer_bytes(&moved) : text);
}

/* A word that is new came 0 times in the runs before, which its zeroed tally says. */
void printed_end_run(struct printed *printed, enum side side)
{
    VEC_EACH (tally, &printed->tallies) {
        tally->least[side] =
            printed->runs[side] ? MIN_OF(tally->least[side], tally->now) : tally->now;
        tally->most[side] = MAX_OF(tally->most[side], tally->now);
        tally->now = 0;
    }
    printed->runs[side]++;
}

/* Appends the first words that `side` always has more of than the other side. */
static void name_surplus(const struct printed *printed, enum side side, struct buffer *out)
{
    for (uint32_t id = 1, named = 0; id < printed->tallies.count && named < MOST_WORDS_NAMED;
         id++) {
        const struct tally *tally = &printed->tallies.items[id];
        if (tally->least[side] <= tally->most[!side])
            continue;
        struct bytes word = interner_bytes(&printed->words, id);
        buffer_text(out, named++ ? " " : "");
        text_from_utf8(out, (struct bytes){word.data, MIN_OF(word.size, (size_t)MOST_WORD_SHOWN)});
    }
}

npgo_error *printed_check(const struct printed *printed)
{
    if (!printed->tallies.count)
        return NULL;
    const struct tally *all = printed->tallies.items;
    AUTO(buffer_free) struct buffer lost = {0};
    AUTO(buffer_free) struct buffer gained = {0};
    name_surplus(printed, SIDE_ORIGINAL, &lost);
    name_surplus(printed, SIDE_COPY, &gained);
    if (!lost.size && all->least[SIDE_COPY] <= all->most[SIDE_ORIGINAL] &&
        all->least[SIDE_ORIGINAL] <= all->most[SIDE_COPY])
        return NULL;
    return error_new(
        "the copy prints something else than the app: it lacks the words '%s', and has "
        "'%s'",
        buffer_string(&lost), buffer_string(&gained));
}

void printed_free(struct printed *printed)
{
    interner_free(&printed->words);
    vec_free(&printed->tallies);
}
