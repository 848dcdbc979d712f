#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define SIDE 256.0
enum { CELLS = 32 };
typedef struct { double x, y; } Vector;
typedef struct { Vector position, velocity; long life; } Particle;
typedef struct { long *members, count, capacity; } Cell;

static Particle *particles;
static Cell grid[CELLS * CELLS];
static long count, capacity, seed = 11, contacts;

static Vector plus(Vector a, Vector b) { return (Vector){a.x + b.x, a.y + b.y}; }
static Vector times(Vector a, double factor) { return (Vector){a.x * factor, a.y * factor}; }
static double uniform(void) { return (seed = seed * 48271 % 2147483647) / 2147483647.0; }

static void emit(void) {
    if (count == capacity) particles = realloc(particles, (capacity = 2 * capacity + 4) * sizeof(Particle));
    Particle *particle = &particles[count++];
    particle->position.x = uniform() * SIDE;
    particle->position.y = uniform() * SIDE;
    particle->velocity.x = uniform() - 0.5;
    particle->velocity.y = uniform() - 0.5;
    particle->life = 50 + (long)(uniform() * 100.0);
}

static Particle moved(Particle particle) {
    Vector velocity = times(plus(particle.velocity, (Vector){0.0, -0.002}), 0.99);
    Vector next = plus(particle.position, velocity);
    if (next.x < 0.0 || next.x >= SIDE) velocity.x = -velocity.x;
    if (next.y < 0.0 || next.y >= SIDE) velocity.y = -velocity.y;
    return (Particle){plus(particle.position, velocity), velocity, particle.life - 1};
}

static void collide(void) {
    for (int i = 0; i < CELLS * CELLS; i++) grid[i].count = 0;
    for (long i = 0; i < count; i++) {
        Cell *cell = &grid[(long)(particles[i].position.y / 8.0) * CELLS + (long)(particles[i].position.x / 8.0)];
        if (cell->count == cell->capacity)
            cell->members = realloc(cell->members, (cell->capacity = 2 * cell->capacity + 4) * sizeof(long));
        cell->members[cell->count++] = i;
    }
    for (Cell *cell = grid; cell < grid + CELLS * CELLS; cell++)
        for (long rank = 0; rank < cell->count; rank++)
            for (long other = rank + 1; other < cell->count; other++) {
                Particle *a = &particles[cell->members[rank]], *b = &particles[cell->members[other]];
                Vector gap = plus(a->position, times(b->position, -1.0));
                double distance = sqrt(gap.x * gap.x + gap.y * gap.y);
                if (distance > 0.0 && distance < 2.0) {
                    Vector push = times(gap, 0.05 / distance);
                    a->velocity = plus(a->velocity, push);
                    b->velocity = plus(b->velocity, times(push, -1.0));
                    contacts++;
                }
            }
}

int main(int argc, char **argv) {
    if (argc != 2) return 2;
    for (long frames = atol(argv[1]); frames > 0; frames--) {
        for (int i = 0; i < 40; i++) emit();
        long kept = 0;
        for (long i = 0; i < count; i++) {
            Particle particle = moved(particles[i]);
            if (particle.life > 0) particles[kept++] = particle;
        }
        count = kept;
        collide();
    }
    double height = 0.0;
    for (long i = 0; i < count; i++) height += particles[i].position.y;
    printf("%ld alive, %ld contacts, height %.3f\n", count, contacts, height);
    return 0;
}
