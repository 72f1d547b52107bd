#include "controller/queue.h"

#include <stdlib.h>
#include <string.h>

#include "controller/backoff.h"

#define FIRST_RETRY 5
#define LONGEST_RETRY SECONDS(1000)

/* Either running, or in the heap of its lane at `position`. */
struct queue_item {
    millis due; /* of the next run; QUEUE_NEVER while running, until one is asked for */
    enum queue_lane lane, running_in;
    uint64_t arrival;
    size_t position;
    bool running;
    millis started;
    unsigned failures;
    char key[];
};

static bool comes_before(const struct queue_item *left, const struct queue_item *right)
{
    return left->due != right->due ? left->due < right->due : left->arrival < right->arrival;
}

static void place(struct queue_line *line, struct queue_item *item, size_t position)
{
    line->heap[position] = item;
    item->position = position;
}

static void push(struct queue_line *line, struct queue_item *item)
{
    if (line->waiting == line->capacity) {
        line->capacity = line->capacity * 2 + 16;
        line->heap =
            must_have(reallocarray(line->heap, line->capacity, sizeof(struct queue_item *)));
    }
    size_t position = line->waiting++;
    for (; position > 0 && comes_before(item, line->heap[(position - 1) / 2]);
         position = (position - 1) / 2)
        place(line, line->heap[(position - 1) / 2], position);
    place(line, item, position);
}

/* The gap moves to the top, and the last item sinks from there. */
static void pull(struct queue_line *line, const struct queue_item *item)
{
    size_t position = item->position;
    for (; position > 0; position = (position - 1) / 2)
        place(line, line->heap[(position - 1) / 2], position);
    struct queue_item *last = line->heap[--line->waiting];
    for (size_t child = 1; child < line->waiting; child = position * 2 + 1) {
        if (child + 1 < line->waiting && comes_before(line->heap[child + 1], line->heap[child]))
            child++;
        if (!comes_before(line->heap[child], last))
            break;
        place(line, line->heap[child], position);
        position = child;
    }
    place(line, last, position);
}

bool queue_add(struct queue *queue, const char *key, millis due, enum queue_lane lane)
{
    struct queue_item *item = map_get(&queue->items, key);
    if (item == NULL) {
        size_t size = strlen(key) + 1;
        item = must_have(calloc(1, sizeof(*item) + size));
        item->due = QUEUE_NEVER;
        memcpy(item->key, key, size);
        map_put(&queue->items, item->key, item);
    } else if (!item->running) {
        pull(&queue->lines[item->lane], item);
    }
    if (item->due == QUEUE_NEVER || lane < item->lane)
        item->lane = lane;
    const bool is_sooner = due < item->due;
    if (is_sooner) {
        item->due = due;
        item->arrival = queue->arrivals++;
    }
    if (!item->running)
        push(&queue->lines[item->lane], item);
    return is_sooner;
}

static millis next_due_in(const struct queue *queue, enum queue_lane lane)
{
    const struct queue_line *line = &queue->lines[lane];
    const bool is_full =
        lane == LANE_RETRY && queue->most_retries > 0 && line->running >= queue->most_retries;
    return line->waiting == 0 || is_full ? QUEUE_NEVER : line->heap[0]->due;
}

bool queue_take(struct queue *queue, millis now, struct queue_run *run)
{
    struct queue_line *line = NULL;
    for (enum queue_lane lane = LANE_FRESH; lane < LANE_COUNT; lane++)
        if (next_due_in(queue, lane) <= now &&
            (line == NULL || queue->lines[lane].last_turn < line->last_turn))
            line = &queue->lines[lane];
    if (line == NULL)
        return false;
    struct queue_item *item = line->heap[0];
    pull(line, item);
    line->last_turn = ++queue->turns;
    line->running++;
    *run = (struct queue_run){.key = item->key, .due = item->due};
    item->due = QUEUE_NEVER;
    item->running = true;
    item->running_in = item->lane;
    item->started = now;
    return true;
}

void queue_finish(struct queue *queue, const char *key, millis now, struct queue_outcome outcome)
{
    struct queue_item *item = map_get(&queue->items, key);
    millis delay = outcome.again_after;
    if (outcome.failed && delay <= 0)
        delay = backoff_exponential(FIRST_RETRY, LONGEST_RETRY, item->failures++);
    else
        item->failures = 0;
    if (delay > 0)
        queue_add(queue, key, now + delay, outcome.failed ? LANE_RETRY : LANE_BACKLOG);

    item->running = false;
    queue->lines[item->running_in].running--;
    if (item->due != QUEUE_NEVER)
        push(&queue->lines[item->lane], item);
    else
        free(map_remove(&queue->items, key));
}

millis queue_next_due(const struct queue *queue)
{
    millis first = QUEUE_NEVER;
    for (enum queue_lane lane = LANE_FRESH; lane < LANE_COUNT; lane++)
        if (next_due_in(queue, lane) < first)
            first = next_due_in(queue, lane);
    return first;
}

struct queue_load queue_measure(const struct queue *queue, millis now)
{
    struct queue_load load = {0};
    MAP_EACH (entry, &queue->items) {
        const struct queue_item *item = entry->value;
        if (item->due <= now)
            load.due++;
        if (!item->running)
            continue;
        millis elapsed = now - item->started;
        load.running++;
        load.running_total += elapsed;
        if (elapsed > load.running_longest)
            load.running_longest = elapsed;
    }
    return load;
}

void queue_done(struct queue *queue)
{
    MAP_EACH (entry, &queue->items)
        free(entry->value);
    map_done(&queue->items);
    for (size_t lane = 0; lane < LANE_COUNT; lane++)
        free(queue->lines[lane].heap);
    *queue = (struct queue){0};
}
