#include <stdio.h>
#include <stdlib.h>

typedef enum { PUSH, LOAD, STORE, ADD, MUL, MOD, LESS, DUP, JUMP_IF, HALT } Kind;
typedef struct { Kind kind; long operand; } Op;
typedef struct { long *stack, len, cap, slots[2], next, halted; } Machine;

static void push(Machine *m, long value) {
    if (m->len == m->cap) m->stack = realloc(m->stack, (m->cap = 2 * m->cap + 4) * sizeof value);
    m->stack[m->len++] = value;
}

static long pop(Machine *m) { return m->stack[--m->len]; }

static void step(Machine *m, Op op) {
    long right;
    m->next++;
    switch (op.kind) {
    case PUSH: push(m, op.operand); break;
    case LOAD: push(m, m->slots[op.operand]); break;
    case STORE: m->slots[op.operand] = pop(m); break;
    case ADD: right = pop(m); push(m, pop(m) + right); break;
    case MUL: right = pop(m); push(m, pop(m) * right); break;
    case MOD: right = pop(m); push(m, pop(m) % right); break;
    case LESS: right = pop(m); push(m, pop(m) < right); break;
    case DUP: push(m, m->stack[m->len - 1]); break;
    case JUMP_IF: if (pop(m)) m->next = op.operand; break;
    case HALT: m->halted = 1; break;
    }
}

int main(int argc, char **argv) {
    if (argc != 2) return 2;
    Op code[] = {
        {LOAD, 1}, {PUSH, 31}, {MUL}, {LOAD, 0}, {ADD}, {PUSH, 1000003}, {MOD}, {STORE, 1},
        {LOAD, 0}, {PUSH, 1}, {ADD}, {DUP}, {STORE, 0}, {PUSH, atol(argv[1])}, {LESS}, {JUMP_IF, 0}, {HALT},
    };
    Machine machine = {.slots = {0, 1}};
    while (!machine.halted) step(&machine, code[machine.next]);
    printf("result: %ld\n", machine.slots[1]);
    return 0;
}
