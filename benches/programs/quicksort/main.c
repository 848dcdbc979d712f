#include <stdio.h>
#include <stdlib.h>

typedef struct { long key, position; } Item;

static int greater(long a, long b) { return a > b; }

static void quicksort(long *items, long low, long high, int (*less)(long, long)) {
    if (low >= high) return;
    long pivot = items[(low + high) / 2], i = low, j = high;
    while (i <= j) {
        while (less(items[i], pivot)) i++;
        while (less(pivot, items[j])) j--;
        if (i <= j) {
            long held = items[i];
            items[i++] = items[j];
            items[j--] = held;
        }
    }
    quicksort(items, low, j, less);
    quicksort(items, i, high, less);
}

static int by_key(const void *left, const void *right) {
    const Item *a = left, *b = right;
    return a->key != b->key ? (a->key < b->key ? -1 : 1) : (a->position < b->position ? -1 : 1);
}

int main(int argc, char **argv) {
    if (argc != 3) return 2;
    long size = atol(argv[1]), rounds = atol(argv[2]), seed = 3, checksum = 0;
    for (long round = 0; round < rounds; round++) {
        long *numbers = malloc(size * sizeof *numbers);
        Item *items = malloc(size * sizeof *items);
        for (long i = 0; i < size; i++) items[i] = (Item){numbers[i] = (seed = seed * 48271 % 2147483647) % 100000, i};
        qsort(items, size, sizeof *items, by_key);
        quicksort(numbers, 0, size - 1, greater);
        for (long i = 0; i < size; i++) checksum = (checksum * 31 + numbers[i] + items[i].position) % 1000000007;
        free(numbers);
        free(items);
    }
    printf("checksum: %ld\n", checksum);
    return 0;
}
