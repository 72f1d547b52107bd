#include "controller/queue.h"

#include <stdlib.h>
#include <string.h>

#include "controller/backoff.h"

#define FIRST_RETRY 5
#define LONGEST_RETRY SECONDS(1000)

/* Either running, or in the heap at `position`. */
struct queue_item {
    millis due; /* of the next run; QUEUE_NEVER while running, until one is asked for */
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

static void place(struct queue *queue, struct queue_item *item, size_t position)
{
    queue->heap[position] = item;
    item->position = position;
}

static void sift_up(struct queue *queue, struct queue_item *item, size_t position)
{
    while (position > 0 && comes_before(item, queue->heap[(position - 1) / 2])) {
        place(queue, queue->heap[(position - 1) / 2], position);
        position = (position - 1) / 2;
    }
    place(queue, item, position);
}

static void push(struct queue *queue, struct queue_item *item)
{
    if (queue->waiting == queue->heap_capacity) {
        queue->heap_capacity = queue->heap_capacity * 2 + 16;
        queue->heap =
            must_have(reallocarray(queue->heap, queue->heap_capacity, sizeof(struct queue_item *)));
    }
    sift_up(queue, item, queue->waiting++);
}

static struct queue_item *pop(struct queue *queue)
{
    struct queue_item *first = queue->heap[0];
    struct queue_item *last = queue->heap[--queue->waiting];
    size_t position = 0;
    for (size_t child = 1; child < queue->waiting; child = position * 2 + 1) {
        if (child + 1 < queue->waiting && comes_before(queue->heap[child + 1], queue->heap[child]))
            child++;
        if (!comes_before(queue->heap[child], last))
            break;
        place(queue, queue->heap[child], position);
        position = child;
    }
    place(queue, last, position);
    return first;
}

bool queue_add(struct queue *queue, const char *key, millis due)
{
    struct queue_item *item = map_get(&queue->items, key);
    bool is_new = item == NULL;
    if (is_new) {
        size_t size = strlen(key) + 1;
        item = must_have(calloc(1, sizeof(*item) + size));
        memcpy(item->key, key, size);
        map_put(&queue->items, item->key, item);
    } else if (item->due <= due) {
        return false;
    }
    item->due = due;
    item->arrival = queue->arrivals++;
    if (is_new)
        push(queue, item);
    else if (!item->running)
        sift_up(queue, item, item->position);
    return true;
}

bool queue_take(struct queue *queue, millis now, struct queue_run *run)
{
    if (queue->waiting == 0 || queue->heap[0]->due > now)
        return false;
    struct queue_item *item = pop(queue);
    *run = (struct queue_run){.key = item->key, .due = item->due};
    item->due = QUEUE_NEVER;
    item->running = true;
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
        queue_add(queue, key, now + delay);

    item->running = false;
    if (item->due != QUEUE_NEVER)
        push(queue, item);
    else
        free(map_remove(&queue->items, key));
}

millis queue_next_due(const struct queue *queue)
{
    return queue->waiting > 0 ? queue->heap[0]->due : QUEUE_NEVER;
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
    free(queue->heap);
    *queue = (struct queue){0};
}
