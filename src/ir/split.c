// How ranks share out a model that is compiled with --mpi.
#include "ir/program.h"

void choose_split(Program *program) {
    if (!program->options.mpi) return;
    program->split =
        choose_strategy(program, DECIDE_SPLIT, &(Job){.batches = program->network.batch_size});
    if (splits_by_neuron(program)) check_neuron_split(&program->network);
}
