/* Grows by about 2.5 MB a second in the way that its argument names, for a minute. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static void *volatile last;

__attribute__((noinline)) void lose_blocks(size_t size, int count)
{
    while (count-- > 0) last = memset(malloc(size), 1, size);
}

/* Shrinking a block once the next one exists leaves a hole just too small for reuse. */
static void leave_holes(void)
{
    static void *previous;
    for (int i = 0; i < 4; i++) {
        void *block = memset(malloc(65536), 1, 65536);
        if (previous) last = realloc(previous, 128);
        previous = block;
    }
}

static void churn(void)
{
    static void *blocks[500];
    for (int i = 0; i < 2000; i++) {
        int place = rand() % 500, size = rand() % 20000 + 1;
        free(blocks[place]);
        last = blocks[place] = memset(malloc(size), 1, size);
    }
}

int main(int argc, char **argv)
{
    for (int tick = 0; argc == 2 && tick < 600; tick++) {
        if (!strcmp(argv[1], "small")) lose_blocks(40, 5000);
        if (!strcmp(argv[1], "large")) lose_blocks(1 << 18, 1);
        if (!strcmp(argv[1], "holes")) leave_holes();
        if (!strcmp(argv[1], "churn")) churn();
        if (!strcmp(argv[1], "mmap"))
            memset(mmap(NULL, 1 << 18, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1, 1 << 18);
        usleep(100000);
    }
    return 0;
}
