// Starts checkpoints/restless.gdl from any bytes, and uses whatever simulation comes of them.
#include "gennc/backend.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

const gennc_model *restless_model(void);

// The step at which the seed's run was stopped.
enum { SEED_STEPS = 14, WORD = sizeof(uint64_t) };

static char results[] = "/dev/shm/gennc-fuzz-XXXXXX";

// ASan knows where a block of the heap ends, but not a mapped file. The linker sends the runtime's
// calls here.
void *__real_mmap(void *address, size_t size, int protection, int flags, int file, off_t offset);
int __real_munmap(void *address, size_t size);
static void *mapped;

void *__wrap_mmap(void *address, size_t size, int protection, int flags, int file, off_t offset) {
    if (protection != PROT_READ) return __real_mmap(address, size, protection, flags, file, offset);
    mapped = malloc(size);
    if (pread(file, mapped, size, offset) != (ssize_t)size) abort();
    return mapped;
}

int __wrap_munmap(void *address, size_t size) {
    if (address != mapped) return __real_munmap(address, size);
    free(mapped);
    mapped = NULL;
    return 0;
}

typedef struct {
    gennc_sim *sim;
    uint64_t steps_left;
} budget;

static gennc_status step_within(void *context, uint64_t steps) {
    budget *limit = context;
    const uint64_t taken = steps < limit->steps_left ? steps : limit->steps_left;
    GENNC_TRY(gennc_step(limit->sim, taken));
    limit->steps_left -= taken;
    return limit->steps_left > 0 ? GENNC_OK : GENNC_ERROR_ARGUMENT;
}

// Leaves in `results` the files of the run that the seed belongs to.
static void make_earlier_run(void) {
    gennc_sim *sim;
    if (gennc_create(restless_model(), &(gennc_options){1, .results = results, true}, &sim))
        abort();
    gennc_run_with(sim, step_within, &(budget){sim, SEED_STEPS});
    if (gennc_checkpoint(sim, NULL)) abort();
    gennc_destroy(sim);
}

static void read_everything(gennc_sim *sim) {
    const char *name;
    for (size_t i = 0; (name = gennc_name(sim, i)); i++) {
        gennc_info info;
        if (gennc_describe(sim, name, &info)) abort();
        void *values = malloc(info.count * WORD + 1);
        if (gennc_get(sim, name, info.type, values, info.count)) abort();
        free(values);
    }
}

static int make_file(const uint8_t *data, size_t size) {
    const int file = memfd_create("input", 0);
    if (write(file, data, size) != (ssize_t)size) abort();
    if (size < WORD) return file;
    const uint64_t checksum = gennc_digest_values(GENNC_UINT64, data, 0, size / WORD - 1);
    if (pwrite(file, &checksum, WORD, (off_t)(size - WORD)) != WORD) abort();
    return file;
}

static void remove_results(void) {
    gennc_sim *sim;
    gennc_create(restless_model(), &(gennc_options){1, .results = results, true}, &sim);
    gennc_destroy(sim);
    rmdir(results);
}

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);

// Where the values of the record at `begin` start, and where it ends. False if it is not whole.
static bool measure_record(const uint8_t *data, size_t size, size_t begin, size_t *values,
                           size_t *end) {
    struct {
        uint16_t kind, type;
        uint32_t name_bytes, list, ticks;
        uint64_t count;
    } head;
    if (begin + sizeof head > size) return false;
    memcpy(&head, data + begin, sizeof head);
    if (head.type > GENNC_DOUBLE || head.count > size) return false;
    *values = begin + sizeof head + roundup((size_t)head.name_bytes, WORD);
    *end = *values + roundup(head.count * gennc_type_bytes(head.type), WORD);
    return *end < size;
}

// Most changes to a whole file break its framing. These keep to one record, so that they get past.
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed) {
    size_t begin = 0, values = 0, end = 0, seen = 0;
    for (size_t at = 2 * WORD, own_values, own_end;
         measure_record(data, size, at, &own_values, &own_end); at = own_end)
        if ((size_t)rand_r(&seed) % ++seen == 0) begin = at, values = own_values, end = own_end;
    switch (values < end ? rand_r(&seed) % 8 : 0) {
    case 0: return LLVMFuzzerMutate(data, size, max_size);
    case 1: memmove(data + begin, data + end, size - end); return size - (end - begin);
    case 2: LLVMFuzzerMutate(data + begin, values - begin, values - begin); return size;
    case 3: data[begin + rand_r(&seed) % (3 * WORD)] += rand_r(&seed) % 7 - 3; return size;
    case 4: LLVMFuzzerMutate(data + begin + WORD, WORD, WORD); return size; // its list and ticks
    default: LLVMFuzzerMutate(data + values, end - values, end - values); return size;
    }
}

int LLVMFuzzerInitialize(const int *argc, char ***argv) {
    (void)argc, (void)argv;
    if (!mkdtemp(results) || !freopen("/dev/null", "w", stdout)) abort();
    return atexit(remove_results);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const bool resumes = size > 0 && data[size - 1] % 2 == 1;
    if (resumes) make_earlier_run();
    const int file = make_file(data, size);
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    const gennc_options options = {1, .results = results, !resumes, .checkpoint = path, resumes};
    gennc_sim *sim;
    if (gennc_create(restless_model(), &options, &sim) == GENNC_OK) {
        read_everything(sim);
        gennc_run_with(sim, step_within, &(budget){sim, 8});
        gennc_checkpoint(sim, NULL);
    } else if (!*gennc_error(sim)) {
        abort();
    }
    gennc_destroy(sim);
    close(file);
    return 0;
}
