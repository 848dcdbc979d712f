#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CAPACITY = 5000, BUCKETS = 8192 };
typedef struct Node { char *key, *body; long expires; struct Node *previous, *next, *chain; } Node;

static Node ends = {.previous = &ends, .next = &ends}, *buckets[BUCKETS];
static long size, hits, evictions;

static char *append(char *end, const char *text, long number) {
    char digits[20];
    int count = 0;
    end = stpcpy(end, text);
    do digits[count++] = '0' + number % 10; while (number /= 10);
    while (count) *end++ = digits[--count];
    *end = 0;
    return end;
}

static Node **find(const char *key) {
    unsigned long hash = 14695981039346656037ul;
    for (const char *at = key; *at; at++) hash = (hash ^ (unsigned char)*at) * 1099511628211ul;
    Node **link = &buckets[hash % BUCKETS];
    while (*link && strcmp((*link)->key, key)) link = &(*link)->chain;
    return link;
}

static void unlink_node(Node *node) {
    node->previous->next = node->next;
    node->next->previous = node->previous;
}

static void link_first(Node *node) {
    node->previous = &ends;
    node->next = ends.next;
    ends.next = ends.next->previous = node;
}

static const char *lookup(const char *key, long now) {
    Node *node = *find(key);
    if (!node || node->expires <= now) return NULL;
    unlink_node(node);
    link_first(node);
    hits++;
    return node->body;
}

static void put(const char *key, const char *body, long expires) {
    Node *node = *find(key);
    if (node) {
        unlink_node(node);
    } else {
        if (size < CAPACITY) {
            node = calloc(1, sizeof *node);
            size++;
        } else {
            unlink_node(node = ends.previous);
            *find(node->key) = node->chain;
            free(node->key);
            evictions++;
        }
        node->key = strdup(key);
        node->chain = NULL;
        *find(key) = node;
    }
    free(node->body);
    node->body = strdup(body);
    node->expires = expires;
    link_first(node);
}

int main(int argc, char **argv) {
    if (argc != 2) return 2;
    long seed = 5, served = 0;
    for (long now = 0, requests = atol(argv[1]); now < requests; now++) {
        seed = seed * 48271 % 2147483647;
        long user = seed % 10 < 8 ? seed / 10 % 2000 : seed / 10 % 100000;
        char key[64], fresh[96];
        append(key, "/profiles/", user);
        const char *body = lookup(key, now);
        if (!body) {
            append(append(fresh, "<h1>User ", user), "</h1> at ", now);
            put(key, body = fresh, now + 50000);
        }
        served += strlen(body);
    }
    printf("%ld hits, %ld evictions, %ld bytes\n", hits, evictions, served);
    return 0;
}
