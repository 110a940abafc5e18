/* Counts distinct lines in a hash table that never grows, so its chains do. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BUCKETS = 16384 };

struct entry {
    struct entry *next;
    char line[64];
};

static struct entry *table[BUCKETS];

int main(int count, char **arguments) {
    FILE *file = fopen(arguments[1], "r");
    long distinct = 0;
    for (char line[64]; fscanf(file, "%63s", line) == 1;) {
        unsigned hash = 2166136261u;
        for (char *c = line; *c; c++) hash = (hash ^ *c) * 16777619u;
        struct entry **place = &table[hash % BUCKETS];
        while (*place && strcmp((*place)->line, line)) // culprit
            place = &(*place)->next;                   // culprit
        if (!*place) {
            *place = calloc(1, sizeof **place);
            strcpy((*place)->line, line);
            distinct++;
        }
    }
    return printf("%ld\n", distinct) < 0;
}
