// Delivers along rows that are not stored. The threads first share out the making of the rows whose
// spikes have arrived, and then each delivers all of them to its own targets.
#include "engine.h"

#include <stdatomic.h>

enum { MOST_ORDERS = 256 };

// Rows that one call of a snippet makes, a row in each lane.
typedef struct {
    const cpu_route *route;
    uint32_t rows[CPU_CHUNK_ROWS], count;
    uint64_t first; // in the workshop's memory
} cpu_order;

typedef struct {
    const cpu_share *caller;
    unsigned threads;
    const gennc_work *work;
    uint32_t *memory; // made_capacity targets, and as many entries
    uint64_t used;
    size_t order_count;
    atomic_size_t next_order;
    atomic_bool has_failed;
    cpu_order orders[MOST_ORDERS];
} cpu_workshop;

static cpu_links links_of(const cpu_workshop *shop, const cpu_order *order) {
    const bool has_kernel = shop->caller->sim->model->synapses[order->route->group].kernel_rank > 0;
    const cpu_links all = {shop->memory,
                           has_kernel ? shop->memory + shop->caller->engine->made_capacity : NULL};
    return cpu_links_from(all, (ptrdiff_t)order->first);
}

static void make_orders(const cpu_share *share, void *context) {
    cpu_workshop *shop = context;
    for (size_t next; (next = shop->next_order++) < shop->order_count;) {
        const cpu_order *order = &shop->orders[next];
        if (!cpu_make_listed_rows(share->sim, order->route->group, order->rows, order->count,
                                  links_of(shop, order)))
            shop->has_failed = true;
    }
}

// A synapse has the number that it would have if it were stored, and so the same random numbers.
static bool deliver_order(const cpu_workshop *shop, const cpu_order *order, uint32_t block,
                          gennc_work work) {
    const gennc_sim *sim = shop->caller->sim;
    const uint64_t *start = shop->caller->engine->groups[order->route->group].rows.start;
    cpu_links links = links_of(shop, order);
    for (const uint32_t *pre = order->rows; pre < order->rows + order->count; pre++) {
        const gennc_stretch row = {start[*pre], (uint32_t)(start[*pre + 1] - start[*pre]), *pre};
        const cpu_links from_zero = cpu_links_from(links, -(ptrdiff_t)row.first);
        work.stretches = &row;
        work.stretch_count = 1;
        work.targets = from_zero.other;
        work.entries = from_zero.entry;
        const bool is_reached = links.other[0] < work.first_post + work.post_count &&
                                links.other[row.count - 1] >= work.first_post;
        if (is_reached && !cpu_call_step(sim, order->route->call, block, &work)) return false;
        links = cpu_links_from(links, row.count);
    }
    return true;
}

static void deliver_orders(const cpu_share *share, void *context) {
    cpu_workshop *shop = context;
    const cpu_engine *engine = share->engine;
    gennc_work work = *shop->work;
    for (uint32_t block = share->index; block < engine->block_count; block += share->count) {
        for (const cpu_order *order = shop->orders; order < shop->orders + shop->order_count;
             order++) {
            const cpu_route *route = order->route;
            for (uint32_t part = cpu_first_part(engine, route, block, work.batch);
                 part < route->layout->part_count; part += engine->block_count) {
                cpu_aim_at_part(&work, route, part);
                if (!deliver_order(shop, order, block, work)) shop->has_failed = true;
            }
        }
    }
}

static gennc_status run_task(cpu_workshop *shop, cpu_task *task) {
    const cpu_share *caller = shop->caller;
    if (shop->threads > 1) return cpu_parallel(caller->sim, shop->threads, task, shop);
    task(&(cpu_share){caller->sim, caller->engine, 0, 1}, shop);
    return shop->has_failed ? GENNC_ERROR_MODEL : GENNC_OK;
}

static gennc_status fill_orders(cpu_workshop *shop) {
    if (shop->order_count == 0) return GENNC_OK;
    shop->next_order = 0;
    GENNC_TRY(run_task(shop, make_orders));
    GENNC_TRY(run_task(shop, deliver_orders));
    shop->order_count = shop->used = 0;
    return GENNC_OK;
}

static gennc_status order_row(cpu_workshop *shop, const cpu_route *route, uint32_t pre) {
    const cpu_engine *engine = shop->caller->engine;
    const uint64_t *start = engine->groups[route->group].rows.start,
                   length = start[pre + 1] - start[pre];
    if (length == 0) return GENNC_OK;
    if (shop->used + length > engine->made_capacity || shop->order_count == MOST_ORDERS)
        GENNC_TRY(fill_orders(shop));
    cpu_order *order = shop->orders + shop->order_count;
    if (shop->order_count > 0 && order[-1].route == route && order[-1].count < CPU_CHUNK_ROWS)
        order--;
    else
        shop->orders[shop->order_count++] = (cpu_order){route, .first = shop->used};
    order->rows[order->count++] = pre;
    shop->used += length;
    return GENNC_OK;
}

gennc_status cpu_deliver_made(const cpu_share *share, unsigned threads, const gennc_work *work) {
    const cpu_engine *engine = share->engine;
    if (engine->made_capacity == 0) return GENNC_OK;
    // Clearing the orders too would cost more than a small step does.
    cpu_workshop shop;
    shop.caller = share;
    shop.threads = threads;
    shop.work = work;
    shop.memory = engine->workshops + (size_t)share->index * 2 * engine->made_capacity;
    shop.order_count = shop.used = 0;
    atomic_init(&shop.has_failed, false);
    for (const cpu_route *route = engine->routes; route < engine->routes + engine->route_count;
         route++) {
        for (uint32_t sender = 0;
             route->storage == GENNC_ROWS_MADE && sender < engine->sender_count; sender++) {
            const uint32_t *list = cpu_arrivals(route, work->batch, work->tick, sender);
            for (uint32_t i = 1; i <= list[0]; i++)
                GENNC_TRY(order_row(&shop, route, list[i]));
        }
    }
    return fill_orders(&shop);
}
