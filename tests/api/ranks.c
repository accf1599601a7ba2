// Drives ranks.gdl through the C API on a communicator, beside a twin in each process alone.
#include "ranks.h"

#include <assert.h>
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

enum { BATCH = 5, NEURONS = 70, MOST_SPIKES = 1 << 16 };

static gennc_sim *create(const MPI_Comm *communicator, const char *results) {
    const gennc_options options = {
        .results = results, .overwrite = true, .communicator = communicator};
    gennc_sim *sim;
    assert(gennc_create(ranks_model(), &options, &sim) == GENNC_OK);
    return sim;
}

static void expect_same_values(gennc_sim *const pair[2], const char *name, size_t first,
                               size_t count) {
    double values[2][BATCH * NEURONS];
    for (int i = 0; i < 2; i++)
        assert(gennc_get_range(pair[i], name, GENNC_DOUBLE, values[i], first, count) == GENNC_OK);
    for (size_t i = 0; i < count; i++)
        assert(values[0][i] == values[1][i]);
}

// Returns how many come before `time`.
static size_t expect_same_spikes(gennc_sim *const pair[2], double time) {
    static gennc_spike spikes[2][MOST_SPIKES];
    size_t counts[2];
    for (int i = 0; i < 2; i++) {
        assert(gennc_spike_count(pair[i], "P", &counts[i]) == GENNC_OK);
        assert(counts[i] <= MOST_SPIKES);
        assert(gennc_get_spikes(pair[i], "P", spikes[i], 0, counts[i]) == GENNC_OK);
        while (counts[i] > 0 && spikes[i][counts[i] - 1].time >= time)
            counts[i]--;
    }
    assert(counts[0] == counts[1]);
    for (size_t i = 0; i < counts[0]; i++)
        assert(spikes[0][i].time == spikes[1][i].time && spikes[0][i].batch == spikes[1][i].batch &&
               spikes[0][i].neuron == spikes[1][i].neuron);
    return counts[0];
}

static void drive(gennc_sim *sim) {
    float voltages[BATCH * NEURONS];
    for (int i = 0; i < BATCH * NEURONS; i++)
        voltages[i] = (float)(i % 9);
    assert(ranks_set_P_V(sim, voltages) == GENNC_OK);
    assert(gennc_step(sim, 10) == GENNC_OK);
    assert(gennc_flush(sim) == GENNC_OK);

    // These fail, and the simulation goes on.
    assert(gennc_set(sim, "P.gain", GENNC_INT32, &(int){-1}, 1) == GENNC_ERROR_ARGUMENT);
    assert(gennc_update(sim, "nothing") == GENNC_ERROR_ARGUMENT);
    assert(gennc_checkpoint(sim, "no/such/folder") == GENNC_ERROR_IO);
    assert(strstr(gennc_error(sim), "no/such"));

    assert(gennc_set_time(sim, 100) == GENNC_OK);
    assert(gennc_step(sim, 10) == GENNC_OK);
}

static void compare(gennc_sim *const pair[2]) {
    for (int i = 0; i < 2; i++)
        drive(pair[i]);
    expect_same_values(pair, "P.V", 0, (size_t)BATCH * NEURONS);
    expect_same_values(pair, "P.V", 3 * NEURONS - 2, 4);
    expect_same_values(pair, "All.sum", 0, NEURONS);
    const size_t spikes = expect_same_spikes(pair, 110);
    assert(spikes > 0);

    for (int i = 0; i < 2; i++) {
        assert(ranks_set_P_fails_at(pair[i], (int32_t[]){117, -1, -1, -1, 113}) == GENNC_OK);
        assert(gennc_step(pair[i], 30) == GENNC_ERROR_MODEL);
        assert(gennc_flush(pair[i]) == GENNC_ERROR_MODEL);
    }
    assert(strcmp(gennc_error(pair[0]), gennc_error(pair[1])) == 0);
    assert(expect_same_spikes(pair, 113) > spikes);
}

static void go_different_ways(int rank) {
    gennc_sim *sim = create(&(MPI_Comm){MPI_COMM_WORLD}, "apart");
    assert((rank == 0 ? gennc_step(sim, 1) : gennc_flush(sim)) == GENNC_ERROR_ARGUMENT);
    assert(strstr(gennc_error(sim), "different calls"));
    gennc_destroy(sim);
}

int main(int argc, char **argv) {
    gennc_sim *early;
    assert(gennc_create(ranks_model(),
                        &(gennc_options){.communicator = &(MPI_Comm){MPI_COMM_WORLD}},
                        &early) == GENNC_ERROR_ARGUMENT);
    gennc_destroy(early);

    int threading, rank;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm some; // the first rank alone, and the others
    MPI_Comm_split(MPI_COMM_WORLD, rank > 0, 0, &some);
    char own_folder[32];
    snprintf(own_folder, sizeof own_folder, "alone-%d", rank);
    gennc_sim *const pair[] = {create(&some, rank > 0 ? "others" : "first"),
                               create(NULL, own_folder)};
    compare(pair);
    gennc_destroy(pair[0]);
    gennc_destroy(pair[1]);
    go_different_ways(rank);
    MPI_Comm_free(&some);
    MPI_Finalize();
    return EXIT_SUCCESS;
}
