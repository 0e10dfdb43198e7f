#include "report/page_data.h"

#include "base/json.h"

/* Inside a script element, only a '<' can begin anything but text. */
void page_text(struct page *page, const char *text)
{
    drain_if_full(&page->drain);
    page->scratch.size = 0;
    json_append_string(&page->scratch, text);
    for (const char *at = buffer_string(&page->scratch); *at; at += *at == '<') {
        size_t plain = strcspn(at, "<");
        buffer_append(&page->drain.out, at, plain);
        at += plain;
        buffer_text(&page->drain.out, *at ? "\\u003c" : "");
    }
    buffer_u8(&page->drain.out, ',');
}

void page_numbers(struct page *page, const int64_t *numbers, size_t count)
{
    drain_if_full(&page->drain);
    for (size_t i = 0; i < count; i++) {
        buffer_decimal(&page->drain.out, numbers[i], 0);
        buffer_u8(&page->drain.out, ',');
    }
}

void page_close(struct page *page, const char *closing)
{
    page->drain.out.size -= page->drain.out.data[page->drain.out.size - 1] == ',';
    buffer_text(&page->drain.out, closing);
}

void page_begin_list(struct page *page, const char *name)
{
    buffer_format(&page->drain.out, "\n\"%s\":[", name);
}

void page_end_list(struct page *page)
{
    page_close(page, "],");
}
