#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct Tree { struct Tree *left, *right; long count; int byte; } Tree;
typedef struct { long bits, length; } Code;
typedef struct { unsigned char *bytes; size_t length, capacity; } Bytes;
typedef struct { Bytes out; long pending, count; } Writer;
typedef struct { const unsigned char *bytes; size_t position; } Reader;

static void push(Bytes *out, int byte) {
    if (out->length == out->capacity) out->bytes = realloc(out->bytes, out->capacity = 2 * out->capacity + 4);
    out->bytes[out->length++] = byte;
}

static void write_code(Writer *writer, Code code) {
    writer->pending |= code.bits << writer->count;
    for (writer->count += code.length; writer->count >= 8; writer->count -= 8, writer->pending >>= 8)
        push(&writer->out, writer->pending & 255);
}

static int read_bit(Reader *reader) {
    int bit = reader->bytes[reader->position >> 3] >> (reader->position & 7) & 1;
    reader->position++;
    return bit;
}

/* Takes the lightest tree out of the queue; of equals, the oldest. */
static Tree *pop_min(Tree **queue, int *waiting) {
    int least = 0;
    for (int i = 1; i < *waiting; i++)
        if (queue[i]->count < queue[least]->count) least = i;
    Tree *tree = queue[least];
    memmove(queue + least, queue + least + 1, (--*waiting - least) * sizeof *queue);
    return tree;
}

static Tree *build(Bytes file, Tree *trees) {
    long counts[256] = {0};
    Tree *queue[256];
    int waiting = 0;
    for (size_t i = 0; i < file.length; i++) counts[file.bytes[i]]++;
    for (int byte = 0; byte < 256; byte++)
        if (counts[byte] > 0) *(queue[waiting++] = trees++) = (Tree){NULL, NULL, counts[byte], byte};
    while (waiting > 1) {
        Tree *left = pop_min(queue, &waiting), *right = pop_min(queue, &waiting);
        *(queue[waiting++] = trees++) = (Tree){left, right, left->count + right->count, 0};
    }
    return queue[0];
}

static void assign(const Tree *tree, Code code, Code *codes) {
    if (!tree->left) {
        codes[tree->byte] = code;
        return;
    }
    assign(tree->left, (Code){code.bits, code.length + 1}, codes);
    assign(tree->right, (Code){code.bits | 1l << code.length, code.length + 1}, codes);
}

static Bytes pack(Bytes file, const Tree *tree) {
    Code codes[256];
    Writer writer = {0};
    assign(tree, (Code){0, 0}, codes);
    for (size_t i = 0; i < file.length; i++) write_code(&writer, codes[file.bytes[i]]);
    write_code(&writer, (Code){0, 7});
    return writer.out;
}

static Bytes unpack(Bytes packed, const Tree *tree, size_t length) {
    Reader reader = {packed.bytes, 0};
    Bytes file = {0};
    while (file.length < length) {
        const Tree *node = tree;
        while (node->left) node = read_bit(&reader) ? node->right : node->left;
        push(&file, node->byte);
    }
    return file;
}

int main(int argc, char **argv) {
    if (argc != 2) return 2;
    long seed = 9, size = 0, intact = 0;
    for (long files = atol(argv[1]); files > 0; files--) {
        Bytes file = {0};
        for (int i = 0; i < 20000; i++) {
            seed = seed * 48271 % 2147483647;
            push(&file, 32 + seed % 96 * (seed / 96 % 96) * (seed / 9216 % 96) / 9216);
        }
        Tree trees[512], *tree = build(file, trees);
        Bytes packed = pack(file, tree), unpacked = unpack(packed, tree, file.length);
        size += packed.length;
        intact += !memcmp(file.bytes, unpacked.bytes, file.length);
        free(file.bytes);
        free(packed.bytes);
        free(unpacked.bytes);
    }
    printf("%ld files intact, packed into %ld bytes\n", intact, size);
    return 0;
}
