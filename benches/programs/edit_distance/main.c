#include <stdio.h>
#include <stdlib.h>

static long min(long a, long b) { return a < b ? a : b; }
static long max(long a, long b) { return a > b ? a : b; }

static long *letters(long count, long seed) {
    long *out = malloc(count * sizeof *out);
    for (long i = 0; i < count; i++) out[i] = (seed = seed * 48271 % 2147483647) % 4;
    return out;
}

static long edit_distance(const long *a, const long *b, long n) {
    long **table = malloc((n + 1) * sizeof *table);
    for (long i = 0; i <= n; i++) table[i] = calloc(n + 1, sizeof **table);
    for (long j = 0; j <= n; j++) table[0][j] = j;
    for (long i = 1; i <= n; i++) {
        table[i][0] = i;
        for (long j = 1; j <= n; j++)
            table[i][j] = min(min(table[i - 1][j - 1] + (a[i - 1] != b[j - 1]), table[i - 1][j] + 1), table[i][j - 1] + 1);
    }
    long distance = table[n][n];
    for (long i = 0; i <= n; i++) free(table[i]);
    free(table);
    return distance;
}

static long knapsack(const long *items, long count, long capacity) {
    long *best = calloc(capacity + 1, sizeof *best);
    for (long i = 0; i < count; i++) {
        long weight = items[i] + i % 7 + 1, worth = items[i] * 3 + i % 11;
        for (long room = capacity; room >= weight; room--) best[room] = max(best[room], best[room - weight] + worth);
    }
    long result = best[capacity];
    free(best);
    return result;
}

int main(int argc, char **argv) {
    if (argc != 3) return 2;
    long size = atol(argv[1]), rounds = atol(argv[2]), total = 0;
    for (long round = 1; round <= rounds; round++) {
        long *a = letters(size, round), *b = letters(size, round + 1000);
        total += edit_distance(a, b, size) + knapsack(a, size, size);
        free(a);
        free(b);
    }
    printf("total: %ld\n", total);
    return 0;
}
