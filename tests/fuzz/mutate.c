/* TARGET ROUNDS FILE...: stands in for libFuzzer in the ordinary tests. It runs the target on each
 * file, then on that many changed copies, the same ones every time. */
#include "fuzz.h"

#include "base/file.h"

#include <stdio.h>

enum { MOST_CHANGES = 6 };

static void change(uint8_t *data, size_t *size, unsigned *seed)
{
    static const uint8_t EDGES[] = {0, 1, 0x7F, 0x80, 0xFF};
    size_t at = (size_t)rand_r(seed) % *size;
    int kind = rand_r(seed) % 16;
    if (kind == 0)
        *size = at + 1;
    else if (kind < 6)
        data[at] = EDGES[(size_t)rand_r(seed) % COUNT_OF(EDGES)];
    else if (kind < 11)
        data[at] += (uint8_t)(rand_r(seed) % 5 - 2);
    else
        data[at] = (uint8_t)rand_r(seed);
}

static void run_changed(struct bytes original, unsigned seed)
{
    size_t size = original.size;
    AUTO_FREE uint8_t *data = memcpy(mem_new(size, 1), original.data, size);
    for (int count = seed ? 1 + rand_r(&seed) % MOST_CHANGES : 0; count; count--)
        change(data, &size, &seed);
    data = mem_resize(data, size, 1); /* so that a sanitizer sees a read past the end */
    LLVMFuzzerTestOneInput(data, size);
}

int main(int argc, char **argv)
{
    unsigned long rounds = argc > 2 ? strtoul(argv[1], NULL, 10) : 0, runs = 0;
    for (int i = 2; i < argc; i++) {
        AUTO(file_contents_free) struct file_contents file = {0};
        if (!succeeded(file_load_regular(argv[i], &file)))
            return 1;
        for (unsigned seed = 0; seed <= rounds; seed++, runs++)
            run_changed(file.bytes, seed);
    }
    printf("%lu\n", runs);
    return 0;
}
