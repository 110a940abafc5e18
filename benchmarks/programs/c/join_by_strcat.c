/* Smooths each number, then appends it with strcat, which first finds the end of all the rest. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int count, char **arguments) {
    FILE *file = fopen(arguments[1], "r");
    fseek(file, 0, SEEK_END);
    char *joined = calloc(ftell(file) + 1, 1), word[32];
    rewind(file);
    for (double x; fscanf(file, "%lf", &x) == 1;) {
        for (int i = 0; i < 300; i++) x = cos(x);
        sprintf(word, "%.2f ", x);
        strcat(joined, word); // culprit
    }
    return puts(joined) < 0;
}
