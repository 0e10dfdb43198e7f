/* Folded stacks, as flame graph tools read them: "outer;inner count" for running samples. */
#include "base/drain.h"
#include "base/text.h"
#include "report/report.h"

/* The format has no escapes, so a name gives up its semicolons and line breaks. */
static const char *fold_name(struct arena *arena, const char *name)
{
    AUTO(buffer_free) struct buffer text = {0};
    text_printable(&text, name);
    for (size_t i = 0; i < text.size; i++)
        if (text.data[i] == ';')
            text.data[i] = ':';
    return arena_copy(arena, text.data, text.size);
}

void report_folded(const struct model *model, FILE *stream)
{
    AUTO(call_tree_free) struct call_tree tree = call_tree_build(model, false);
    AUTO(arena_free) struct arena arena = {0};
    const char **names = ARENA_ARRAY(&arena, const char *, tree.frames.frames.count + 1);
    for (uint32_t frame = 1; frame <= tree.frames.frames.count; frame++)
        names[frame] = fold_name(&arena, frame_at(&tree.frames, frame)->name);
    struct drain drain = {stream};
    AUTO_VEC u32_vec path = {0};
    for (uint32_t leaf = 1; leaf <= tree.stacks.count; leaf++) {
        uint64_t count = tree.self.items[leaf].by_state[SAMPLE_RUNNING];
        if (!count)
            continue;
        for (uint32_t stack = leaf; stack; stack = tree.stacks.items[stack - 1].caller)
            vec_push(&path, tree.stacks.items[stack - 1].method);
        while (path.count) {
            buffer_text(&drain.out, names[path.items[--path.count]]);
            buffer_u8(&drain.out, path.count ? ';' : ' ');
        }
        buffer_decimal(&drain.out, (int64_t)count, 0);
        buffer_u8(&drain.out, '\n');
        drain_if_full(&drain);
    }
    drain_close(&drain);
}
