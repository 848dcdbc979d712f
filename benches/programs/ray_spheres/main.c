#include <math.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct { double x, y, z; } Vec3;
typedef struct { Vec3 centre; double radius; } Sphere;
typedef struct { double distance; const Sphere *sphere; } Hit;

static Vec3 plus(Vec3 a, Vec3 b) { return (Vec3){a.x + b.x, a.y + b.y, a.z + b.z}; }
static Vec3 minus(Vec3 a, Vec3 b) { return (Vec3){a.x - b.x, a.y - b.y, a.z - b.z}; }
static Vec3 times(Vec3 a, double k) { return (Vec3){a.x * k, a.y * k, a.z * k}; }
static double dot(Vec3 a, Vec3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
static Vec3 unit(Vec3 a) { return times(a, 1.0 / sqrt(dot(a, a))); }

static Hit nearest(const Sphere *scene, long count, Vec3 from, Vec3 toward) {
    Hit best = {0, NULL};
    for (const Sphere *sphere = scene; sphere < scene + count; sphere++) {
        Vec3 offset = minus(sphere->centre, from);
        double along = dot(offset, toward), inside = along * along - dot(offset, offset) + sphere->radius * sphere->radius;
        if (inside > 0.0) {
            double distance = along - sqrt(inside);
            if (distance > 0.001 && (!best.sphere || distance < best.distance)) best = (Hit){distance, sphere};
        }
    }
    return best;
}

static Vec3 light(const Sphere *scene, long count, Vec3 from, Vec3 toward, long bounces) {
    Hit hit = nearest(scene, count, from, toward);
    if (!hit.sphere || bounces == 0) return toward;
    Vec3 point = plus(from, times(toward, hit.distance)), normal = unit(minus(point, hit.sphere->centre));
    Vec3 mirrored = minus(toward, times(normal, 2.0 * dot(toward, normal)));
    return plus(times(normal, 0.25), times(light(scene, count, point, mirrored, bounces - 1), 0.5));
}

int main(int argc, char **argv) {
    if (argc != 2) return 2;
    long size = atol(argv[1]);
    Sphere scene[12];
    for (long i = 0; i < 12; i++) scene[i] = (Sphere){{i % 4 * 2.0 - 3.0, i / 4 * 2.0 - 2.0, 6.0 + i % 3}, 0.9};
    Vec3 sum = {0, 0, 0};
    for (long row = 0; row < size; row++)
        for (long column = 0; column < size; column++) {
            Vec3 toward = {(double)column / size - 0.5, (double)row / size - 0.5, 1.0};
            sum = plus(sum, light(scene, 12, (Vec3){0, 0, 0}, unit(toward), 4));
        }
    printf("%.3f %.3f %.3f\n", sum.x, sum.y, sum.z);
    return 0;
}
