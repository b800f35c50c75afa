/* Leaks from two functions, after doing what argv[1] names. Then it prints its pid and waits for stdin to close. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

void *volatile last;
static volatile int stop;

static inline __attribute__((always_inline)) void add_row(void) { last = malloc(1000); }

__attribute__((noinline)) void leak_rows(void) {
    for (int i = 0; i < 60000; i++) add_row();
}

__attribute__((noinline)) void leak_index(void) { last = calloc(20, 1 << 20); }

static void *churn(void *unused) {
    /* As in HotSpot and in Rust, this is the thread's first call that allocates. */
    pthread_attr_t attributes;
    pthread_getattr_np(pthread_self(), &attributes);
    pthread_attr_destroy(&attributes);
    while (!stop) {
        void *volatile block = malloc(20000);
        free(realloc(block, 30000));
    }
    return unused;
}

static void allocate_a_lot(void) { void *volatile block = malloc(8 << 20); free(block); }

static void fork_among_threads(void) {
    pthread_t threads[3];
    pthread_atfork(allocate_a_lot, allocate_a_lot, allocate_a_lot);
    for (int i = 0; i < 3; i++) pthread_create(&threads[i], NULL, churn, NULL);
    for (int i = 0, status; i < 20; i++) {
        if (fork() == 0) {
            allocate_a_lot();
            if (i % 2) execl("/bin/true", "true", NULL);
            _exit(0);
        }
        if (wait(&status) < 0 || status != 0) exit(1);
    }
    stop = 1;
    for (int i = 0; i < 3; i++) pthread_join(threads[i], NULL);
}

static void *load_and_unload(void *path) {
    void *library = dlopen(path, RTLD_NOW);
    if (!library || dlclose(library)) exit(2);
    return NULL;
}

int main(int argc, char **argv) {
    const char *mode = argc > 1 ? argv[1] : "";
    alarm(120);
    if (!strcmp(mode, "threads")) fork_among_threads();
    if (!strcmp(mode, "exec")) execl(argv[0], argv[0], NULL);
    if (!strcmp(mode, "dlopen")) {
        pthread_t thread;
        pthread_create(&thread, NULL, load_and_unload, argv[2]);
        pthread_join(thread, NULL);
    }
    if (!strcmp(mode, "daemon")) {
        if (fork()) return wait(NULL) < 0;
        sleep(1);
        for (int descriptor = 3; descriptor < 100; descriptor++) close(descriptor);
    }
    leak_rows();
    leak_index();
    printf("%d\n", getpid());
    fflush(stdout);
    return getchar() != EOF;
}
