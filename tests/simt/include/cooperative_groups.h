// Of cooperative groups, only the barrier across a grid.
#ifndef SIMT_COOPERATIVE_GROUPS_H
#define SIMT_COOPERATIVE_GROUPS_H

#include "simt.h"

namespace cooperative_groups {

struct grid_group {
    void sync() const {
        simt_sync_grid();
    }
};

inline grid_group this_grid() {
    return {};
}

} // namespace cooperative_groups

#endif
