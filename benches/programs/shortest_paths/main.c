#include <stdio.h>
#include <stdlib.h>

typedef struct { long to, weight; } Edge;
typedef struct { Edge *items; long len, cap; } Edges;
typedef struct { long distance, node; } Visit;
typedef struct { Visit *items; long len, cap; } Heap;

#define PUSH(list, item) do { \
    if ((list)->len == (list)->cap) (list)->items = realloc((list)->items, ((list)->cap = 2 * (list)->cap + 4) * sizeof(item)); \
    (list)->items[(list)->len++] = item; \
} while (0)

static void swap(Visit *a, Visit *b) { Visit held = *a; *a = *b; *b = held; }

static void add(Heap *heap, Visit visit) {
    long at = heap->len;
    PUSH(heap, visit);
    for (Visit *v = heap->items; at > 0 && v[(at - 1) / 2].distance > v[at].distance; at = (at - 1) / 2)
        swap(&v[at], &v[(at - 1) / 2]);
}

static Visit take_nearest(Heap *heap) {
    Visit *v = heap->items, nearest = v[0];
    v[0] = v[--heap->len];
    for (long at = 0;;) {
        long child = 2 * at + 1;
        if (child + 1 < heap->len && v[child + 1].distance < v[child].distance) child++;
        if (child >= heap->len || v[at].distance <= v[child].distance) return nearest;
        swap(&v[at], &v[child]);
        at = child;
    }
}

int main(int argc, char **argv) {
    if (argc != 3) return 2;
    long nodes = atol(argv[1]), starts = atol(argv[2]), seed = 7, total = 0;
    Edges *graph = calloc(nodes, sizeof *graph);
    for (long i = 0; i < nodes * 6; i++) {
        seed = seed * 48271 % 2147483647;
        Edge edge = {seed % nodes, seed / nodes % 100 + 1};
        PUSH(&graph[i % nodes], edge);
    }
    for (long start = 0; start < starts; start++) {
        long *best = malloc(nodes * sizeof *best);
        for (long i = 0; i < nodes; i++) best[i] = -1;
        Heap heap = {0};
        add(&heap, (Visit){0, start});
        while (heap.len) {
            Visit visit = take_nearest(&heap);
            if (best[visit.node] >= 0) continue;
            best[visit.node] = visit.distance;
            for (long i = 0; i < graph[visit.node].len; i++) {
                Edge edge = graph[visit.node].items[i];
                if (best[edge.to] < 0) add(&heap, (Visit){visit.distance + edge.weight, edge.to});
            }
        }
        for (long i = 0; i < nodes; i++) total += best[i] < 0 ? 0 : best[i];
        free(best);
        free(heap.items);
    }
    printf("total distance: %ld\n", total);
    return 0;
}
