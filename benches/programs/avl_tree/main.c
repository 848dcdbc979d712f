#include <stdio.h>
#include <stdlib.h>

typedef struct Tree { struct Tree *left, *right; long key, height; } Tree;

static long height(const Tree *tree) { return tree ? tree->height : 0; }

static Tree *node(Tree *left, Tree *self, Tree *right) {
    long a = height(left), b = height(right);
    *self = (Tree){left, right, self->key, (a > b ? a : b) + 1};
    return self;
}

static Tree *balanced(Tree *left, Tree *self, Tree *right) {
    long lean = height(left) - height(right);
    if (lean > 1) {
        Tree *a = left->left, *b = left->right;
        if (height(b) <= height(a)) return node(a, left, node(b, self, right));
        Tree *c = b->left, *d = b->right;
        return node(node(a, left, c), b, node(d, self, right));
    }
    if (lean < -1) {
        Tree *a = right->left, *b = right->right;
        if (height(a) <= height(b)) return node(node(left, self, a), right, b);
        Tree *c = a->left, *d = a->right;
        return node(node(left, self, c), a, node(d, right, b));
    }
    return node(left, self, right);
}

static Tree *insert(Tree *tree, long key) {
    if (!tree) {
        tree = malloc(sizeof *tree);
        *tree = (Tree){NULL, NULL, key, 1};
    }
    if (key < tree->key) return balanced(insert(tree->left, key), tree, tree->right);
    if (key > tree->key) return balanced(tree->left, tree, insert(tree->right, key));
    return tree;
}

static int has(const Tree *tree, long key) {
    return tree && (tree->key == key || has(key < tree->key ? tree->left : tree->right, key));
}

static void release(Tree *tree) {
    if (!tree) return;
    release(tree->left);
    release(tree->right);
    free(tree);
}

int main(int argc, char **argv) {
    if (argc != 3) return 2;
    long size = atol(argv[1]), rounds = atol(argv[2]), seed = 1, found = 0, tallest = 0;
    for (long round = 0; round < rounds; round++) {
        Tree *tree = NULL;
        for (long i = 0; i < size; i++) {
            seed = seed * 48271 % 2147483647;
            tree = insert(tree, seed % (4 * size));
            found += has(tree, seed / 7 % (4 * size));
        }
        if (height(tree) > tallest) tallest = height(tree);
        release(tree);
    }
    printf("found %ld, height %ld\n", found, tallest);
    return 0;
}
