/* Smooths each number, then appends it where the last one ended. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

int main(int count, char **arguments) {
    FILE *file = fopen(arguments[1], "r");
    fseek(file, 0, SEEK_END);
    char *joined = calloc(ftell(file) + 1, 1), *end = joined;
    rewind(file);
    for (double x; fscanf(file, "%lf", &x) == 1;) {
        for (int i = 0; i < 300; i++) x = cos(x);
        end += sprintf(end, "%.2f ", x);
    }
    return puts(joined) < 0;
}
