/* A ball in flight, with air drag. Like many simulators, it reads one file of a fixed name
   and prints a log. Build it with: cc -O2 -o cannon cannon.c -lm */
#include <math.h>
#include <stdio.h>

int main(void) {
    const double gravity = 9.81, step = 1e-4;
    double speed, drag, degrees;
    FILE *input = fopen("shot.in", "r");
    if (!input || fscanf(input, " speed %lf drag %lf elevation %lf", &speed, &drag, &degrees) != 3) {
        fprintf(stderr, "cannot read shot.in\n");
        return 1;
    }
    double angle = degrees * acos(-1) / 180;
    double x = 0, z = 0, time = 0, vx = speed * cos(angle), vz = speed * sin(angle);
    while (z >= 0) {
        double braking = drag * hypot(vx, vz);
        vx -= braking * vx * step;
        vz -= (braking * vz + gravity) * step;
        x += vx * step;
        z += vz * step;
        time += step;
    }
    double underground = z / vz;
    printf("Landed after %.6f s\nRange: %.6f m\n", time - underground, x - vx * underground);
    return 0;
}
