/* A circulation of least convex cost, by cancelling negative cycles with ever smaller steps. Each
 * block is an arc from a node for its start to one for its end, and node 0 is the outside. */
#include "profile/convert/flow_fit.h"

#include <math.h>

enum { HALVINGS = 16, MOST_RELAXATIONS = 1 << 26 };

/* Its cost is price * flow - samples * log(flow). */
struct arc {
    uint32_t from, to;
    double samples, price, flow;
};

struct network {
    VEC(struct arc) arcs;
    size_t node_count;
    double step;
    uint64_t relaxations;
    /* A move is twice an arc's index, and one more if it goes against the arc. */
    double *move_costs, *distances;
    uint32_t *last_moves, *visits;
};

enum { NO_MOVE = UINT32_MAX };

static uint32_t start_of(const struct network *network, uint32_t move)
{
    const struct arc *arc = &network->arcs.items[move / 2];
    return move % 2 ? arc->to : arc->from;
}

static void price_moves(struct network *network, size_t index)
{
    const struct arc *arc = &network->arcs.items[index];
    /* The offset keeps the logarithm finite. */
    double step = network->step, now = arc->flow + step / 1024;
    network->move_costs[2 * index] = arc->price * step - arc->samples * log1p(step / now);
    network->move_costs[2 * index + 1] =
        arc->flow < step / 2 ? INFINITY : -arc->price * step - arc->samples * log1p(-step / now);
}

/* A node on a cycle of the last moves, or NO_MOVE. */
static uint32_t find_cycle(const struct network *network)
{
    memset(network->visits, 0, network->node_count * sizeof *network->visits);
    for (uint32_t walk = 1; walk <= network->node_count; walk++) {
        uint32_t node = walk - 1;
        for (; !network->visits[node] && network->last_moves[node] != NO_MOVE;
             node = start_of(network, network->last_moves[node]))
            network->visits[node] = walk;
        if (network->visits[node] == walk)
            return node;
    }
    return NO_MOVE;
}

/* Bellman and Ford's search, from every node at once. */
static uint32_t find_negative_cycle(struct network *network)
{
    const double least_gain = 1e-9;
    for (size_t node = 0; node < network->node_count; node++) {
        network->distances[node] = 0;
        network->last_moves[node] = NO_MOVE;
    }
    for (bool changed = true; changed && network->relaxations < MOST_RELAXATIONS;) {
        changed = false;
        for (uint32_t move = 0; move < 2 * network->arcs.count; move++) {
            uint32_t end = start_of(network, move ^ 1);
            double distance =
                network->distances[start_of(network, move)] + network->move_costs[move];
            if (distance < network->distances[end] - least_gain) {
                network->distances[end] = distance;
                network->last_moves[end] = move;
                changed = true;
            }
        }
        network->relaxations += 2 * network->arcs.count;
        uint32_t node = find_cycle(network);
        if (node != NO_MOVE)
            return node;
    }
    return NO_MOVE;
}

static void cancel_cycles(struct network *network)
{
    for (size_t i = 0; i < network->arcs.count; i++)
        price_moves(network, i);
    for (uint32_t first; (first = find_negative_cycle(network)) != NO_MOVE;) {
        uint32_t node = first;
        do {
            uint32_t move = network->last_moves[node];
            network->arcs.items[move / 2].flow += move % 2 ? -network->step : network->step;
            price_moves(network, move / 2);
            node = start_of(network, move);
        } while (node != first);
    }
}

static void network_free(struct network *network)
{
    vec_free(&network->arcs);
    free(network->move_costs);
    free(network->distances);
    free(network->last_moves);
    free(network->visits);
}

void flow_fit(struct flow *flow)
{
    /* So that no count grows for free. */
    const double price_of_unknown = 0.01;
    AUTO(network_free) struct network network = {.node_count = 2 * flow->blocks.count + 1};
    double densest = 0;
    VEC_EACH (block, &flow->blocks) {
        uint32_t start = 2 * (uint32_t)network.arcs.count + 1;
        vec_push(&network.arcs, (struct arc){start, start + 1, block->samples,
                                             MAX_OF(block->cost, price_of_unknown)});
        densest = MAX_OF(densest, block->samples / MAX_OF(block->cost, 1));
    }
    VEC_EACH (edge, &flow->edges)
        vec_push(&network.arcs, (struct arc){edge->from == FLOW_OUTSIDE ? 0 : 2 * edge->from + 2,
                                             edge->to == FLOW_OUTSIDE ? 0 : 2 * edge->to + 1});
    network.move_costs = NEW_ARRAY(double, 2 * network.arcs.count + 1);
    network.distances = NEW_ARRAY(double, network.node_count);
    network.last_moves = NEW_ARRAY(uint32_t, network.node_count);
    network.visits = NEW_ARRAY(uint32_t, network.node_count);
    /* Steps that are powers of two add up exactly. */
    for (int halving = 0; densest > 0 && halving < HALVINGS; halving++) {
        network.step = ldexp(1, ilogb(densest) - halving);
        cancel_cycles(&network);
    }
    for (size_t i = 0; i < flow->blocks.count; i++)
        flow->blocks.items[i].count = network.arcs.items[i].flow;
}

void flow_fit_free(struct flow *flow)
{
    vec_free(&flow->blocks);
    vec_free(&flow->edges);
}
