#include <stdio.h>
#include <string.h>

enum { MOST_WORDS = 4096, LONGEST_WORD = 64 };

static const char *const stopwords[] = {
#include "stopwords.h"
    NULL};

static int is_ignored(const char *word) {
    for (const char *const *stopword = stopwords; *stopword; stopword++)
        if (strcmp(*stopword, word) == 0)
            return 1;
    return 0;
}

int main(void) {
    static char words[MOST_WORDS][LONGEST_WORD];
    static int counts[MOST_WORDS];
    int known = 0, best = 0;
    while (known < MOST_WORDS && scanf("%63s", words[known]) == 1) {
        if (is_ignored(words[known]))
            continue;
        int at = 0;
        while (strcmp(words[at], words[known]) != 0)
            at++;
        known += at == known;
        if (++counts[at] > counts[best])
            best = at;
    }
    printf("%s %d\n", words[best], counts[best]);
    return 0;
}
