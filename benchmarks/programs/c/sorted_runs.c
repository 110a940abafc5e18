/* The first pass of an external sort: writes runs of at most 16,384 lines, each sorted by insertion. */
#include <stdio.h>
#include <string.h>

enum { RUN = 16384 };

static char lines[RUN][64], *order[RUN];

int main(int count, char **arguments) {
    FILE *file = fopen(arguments[1], "r");
    int held;
    do {
        for (held = 0; held < RUN && fscanf(file, "%63s", lines[held]) == 1; held++) {
            int place = held;
            for (; place && strcmp(order[place - 1], lines[held]) > 0; place--)
                order[place] = order[place - 1];
            order[place] = lines[held];
        }
        for (int i = 0; i < held; i++) puts(order[i]);
    } while (held == RUN);
    return 0;
}
