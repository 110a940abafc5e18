/* Smooths each number of its input, and ranks every eighth among those before it. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

int main(void) {
    long count = 0, room = 16, ranks = 0;
    double *seen = malloc(room * sizeof(double));
    for (double x; scanf("%lf", &x) == 1; count++) {
        if (count == room) seen = realloc(seen, (room *= 2) * sizeof(double));
        seen[count] = x;
        for (int i = 0; i < 300; i++) x = cos(x);
        if (count % 8) continue;
        for (long j = 0; j < count; j++) // culprit
            ranks += seen[j] < x; // culprit
    }
    return printf("%ld\n", ranks) < 0;
}
