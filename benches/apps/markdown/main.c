#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct { char *bytes; size_t length, capacity; } Buffer;
typedef enum { HEADING, PARAGRAPH, LIST, QUOTE } Kind;
typedef struct { Kind kind; int level, count; char **lines; } Block;

static const char *WORDS[] = {"the", "compiler", "*quickly*", "reads", "`a<b`", "every", "line", "R&D", "and", "writes",
                              "*bold*", "pages", "of", "`code`", "documentation", "today"};
static const char *STARTS[] = {"# ", "### ", "- ", "- ", "> ", "", "", "  ", "", "\n"};
static long seed = 3;

static long next(void) { return seed = seed * 48271 % 2147483647; }

static void add_bytes(Buffer *out, const char *bytes, size_t count) {
    if (out->length + count >= out->capacity) out->bytes = realloc(out->bytes, out->capacity = 2 * (out->length + count) + 16);
    memcpy(out->bytes + out->length, bytes, count);
    out->bytes[out->length += count] = 0;
}

static void add(Buffer *out, const char *text) { add_bytes(out, text, strlen(text)); }

static Buffer generate(void) {
    Buffer page = {0};
    for (int line = 0; line < 200; line++) {
        add(&page, STARTS[next() % 10]);
        for (long left = 3 + next() % 9; left > 0; left--) {
            add(&page, WORDS[next() % 16]);
            add(&page, left > 1 ? " " : "\n");
        }
    }
    return page;
}

static Block *parse(char *page, int *count) {
    Block *blocks = NULL;
    int capacity = 0, is_open = 0;
    for (char *line; (line = strsep(&page, "\n"));) {
        while (*line == ' ') line++;
        if (!*line) {
            is_open = 0;
            continue;
        }
        Kind kind = *line == '#' ? HEADING : !strncmp(line, "- ", 2) ? LIST : !strncmp(line, "> ", 2) ? QUOTE : PARAGRAPH;
        char *text = kind == PARAGRAPH ? line : strchr(line, ' ') + 1;
        if (!is_open || blocks[*count - 1].kind != kind) {
            if (*count == capacity) blocks = realloc(blocks, (capacity = 2 * capacity + 4) * sizeof(Block));
            blocks[(*count)++] = (Block){kind, text - line - 1, 0, NULL};
        }
        Block *block = &blocks[*count - 1];
        block->lines = realloc(block->lines, (block->count + 1) * sizeof(char *));
        block->lines[block->count++] = strdup(text);
        is_open = kind == PARAGRAPH || kind == LIST;
    }
    return blocks;
}

static void spans(Buffer *html, const char *text) {
    int in_emphasis = 0, in_code = 0;
    const char *from = text, *markup;
    for (const char *at = text; *at; at++) {
        switch (*at) {
        case '<': markup = "&lt;"; break;
        case '&': markup = "&amp;"; break;
        case '*': markup = (in_emphasis = !in_emphasis) ? "<em>" : "</em>"; break;
        case '`': markup = (in_code = !in_code) ? "<code>" : "</code>"; break;
        default: continue;
        }
        add_bytes(html, from, at - from);
        add(html, markup);
        from = at + 1;
    }
    add(html, from);
}

static void render(Buffer *html, const Block *block) {
    char open[] = "<h0>", close[] = "</h0>";
    open[2] = close[3] = '0' + block->level;
    add(html, (const char *[]){open, "<p>", "<ul>", "<blockquote>"}[block->kind]);
    for (int i = 0; i < block->count; i++) {
        add(html, block->kind == LIST ? "<li>" : i > 0 ? " " : "");
        spans(html, block->lines[i]);
        if (block->kind == LIST) add(html, "</li>");
        free(block->lines[i]);
    }
    add(html, (const char *[]){close, "</p>", "</ul>", "</blockquote>"}[block->kind]);
    free(block->lines);
}

int main(int argc, char **argv) {
    if (argc != 2) return 2;
    long total = 0, size = 0, checksum = 0;
    for (long pages = atol(argv[1]); pages > 0; pages--) {
        Buffer page = generate(), html = {0};
        int count = 0;
        Block *blocks = parse(page.bytes, &count);
        for (int i = 0; i < count; i++) {
            if (i > 0) add(&html, "\n");
            render(&html, &blocks[i]);
        }
        total += count;
        size += html.length;
        for (size_t at = 0; at < html.length / 16; at++) checksum = (checksum * 31 + html.bytes[16 * at]) % 1000003;
        free(blocks);
        free(page.bytes);
        free(html.bytes);
    }
    printf("%ld blocks, %ld bytes, checksum %ld\n", total, size, checksum);
    return 0;
}
