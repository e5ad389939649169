/* Has the flaw of gRPC 1.10: an array sized by the online CPUs, and indexed by the CPU's number.
 * If it survives that, it becomes the stand-in. */
#define _GNU_SOURCE
#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

int main(int count, char **arguments) {
    cpu_set_t allowed, last;
    sched_getaffinity(0, sizeof allowed, &allowed);
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &allowed)) {
            CPU_ZERO(&last);
            CPU_SET(cpu, &last);
        }
    sched_setaffinity(0, sizeof last, &last);

    /* A page for each CPU, and none that may be written past them. */
    char *statistics = mmap(0, CPU_SETSIZE * 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(statistics, sysconf(_SC_NPROCESSORS_ONLN) * 4096, PROT_READ | PROT_WRITE);
    statistics[sched_getcpu() * 4096]++;

    sched_setaffinity(0, sizeof allowed, &allowed);
    return execv("./BallBalance.py", arguments);
}
