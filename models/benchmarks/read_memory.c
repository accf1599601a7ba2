// Reads memory as fast as one thread can, for time-reductions to measure the bandwidth.
#include <stddef.h>
#include <stdint.h>

// Several streams keep more loads in flight than one does.
enum { STREAMS = 4 };

uint64_t read_memory(const uint64_t *words, size_t count) {
    const size_t length = count / STREAMS;
    uint64_t seen = 0;
    for (size_t i = 0; i < length; i++)
        for (size_t stream = 0; stream < STREAMS; stream++)
            seen ^= words[stream * length + i];
    return seen;
}
