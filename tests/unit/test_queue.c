#include "controller/queue.h"
#include "tests/support/check.h"

#define SCOPED_QUEUE(name) CLEANUP(queue_done) struct queue name = {0}
static const struct queue_outcome success = {0}, failure = {.failed = true};

static const char *take(struct queue *queue, millis now)
{
    struct queue_run run;
    return queue_take(queue, now, &run) ? run.key : "nothing";
}

static void keys_run_once_in_the_order_they_came(void **state)
{
    (void)state;
    SCOPED_QUEUE(queue);
    assert_true(queue_add(&queue, "b", 0, LANE_FRESH));
    assert_true(queue_add(&queue, "a", 0, LANE_FRESH));
    assert_false(queue_add(&queue, "b", 0, LANE_FRESH));
    assert_string_equal(take(&queue, 0), "b");
    assert_string_equal(take(&queue, 0), "a");
    assert_string_equal(take(&queue, 0), "nothing");
}

static void a_key_added_while_it_runs_runs_once_more_afterwards(void **state)
{
    (void)state;
    SCOPED_QUEUE(queue);
    queue_add(&queue, "a", 0, LANE_FRESH);
    take(&queue, 0);
    queue_add(&queue, "a", 1, LANE_FRESH);
    queue_add(&queue, "a", 2, LANE_FRESH);
    assert_string_equal(take(&queue, 3), "nothing");
    queue_finish(&queue, "a", 3, (struct queue_outcome){.again_after = SECONDS(30)});
    assert_string_equal(take(&queue, 3), "a");
    queue_finish(&queue, "a", 4, success);
    assert_int_equal(queue_next_due(&queue), QUEUE_NEVER);
    assert_int_equal(queue.items.count, 0);
}

static void the_earliest_due_time_wins_and_is_used_up(void **state)
{
    (void)state;
    SCOPED_QUEUE(queue);
    queue_add(&queue, "other", 200, LANE_FRESH);
    queue_add(&queue, "a", 300, LANE_FRESH);
    queue_add(&queue, "a", 100, LANE_FRESH);
    queue_add(&queue, "a", 400, LANE_FRESH);
    assert_string_equal(take(&queue, 99), "nothing");
    assert_string_equal(take(&queue, 100), "a");
    queue_finish(&queue, "a", 100, success);
    assert_string_equal(take(&queue, 1000), "other");
    assert_string_equal(take(&queue, 1000), "nothing");
}

static millis delay_after(struct queue *queue, struct queue_outcome outcome)
{
    millis now = queue_next_due(queue);
    queue_finish(queue, take(queue, now), now, outcome);
    return queue_next_due(queue) - now;
}

static void failures_back_off_until_a_delay_is_asked_for(void **state)
{
    (void)state;
    SCOPED_QUEUE(queue);
    queue_add(&queue, "a", 0, LANE_FRESH);
    for (int i = 0; i < 18; i++)
        assert_int_equal(delay_after(&queue, failure), 5 << i);
    assert_int_equal(delay_after(&queue, failure), SECONDS(1000));
    assert_int_equal(delay_after(&queue, (struct queue_outcome){true, SECONDS(30)}), SECONDS(30));
    assert_int_equal(delay_after(&queue, failure), 5);
}

static void many_keys_come_out_by_due_time_and_leave_nothing(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    SCOPED_QUEUE(queue);
    for (int i = 0; i < 1000; i++)
        queue_add(&queue, text_format(arena, "%d", i), 5000 + i, LANE_FRESH);
    for (int i = 0; i < 1000; i++)
        queue_add(&queue, text_format(arena, "%d", i), i * 7919 % 1000, LANE_FRESH);
    for (int due = 0; due < 1000; due++) {
        struct queue_run run;
        assert_true(queue_take(&queue, HOURS(1), &run));
        assert_int_equal(run.due, due);
        queue_finish(&queue, run.key, HOURS(1), success);
    }
    assert_int_equal(queue.items.count, 0);
}

static void load_counts_due_and_running_keys_only(void **state)
{
    (void)state;
    SCOPED_QUEUE(queue);
    queue_add(&queue, "a", 0, LANE_FRESH);
    queue_add(&queue, "b", 0, LANE_FRESH);
    queue_add(&queue, "c", 0, LANE_FRESH);
    queue_add(&queue, "later", 500, LANE_FRESH);
    take(&queue, 10);
    take(&queue, 40);
    struct queue_load load = queue_measure(&queue, 100);
    assert_int_equal(load.due, 1);
    assert_int_equal(load.running, 2);
    assert_int_equal(load.running_total, 150);
    assert_int_equal(load.running_longest, 90);
}

static void lanes_take_turns(void **state)
{
    (void)state;
    SCOPED_QUEUE(queue);
    queue_add(&queue, "retry-1", 0, LANE_RETRY);
    queue_add(&queue, "retry-2", 0, LANE_RETRY);
    queue_add(&queue, "retry-3", 0, LANE_RETRY);
    queue_add(&queue, "found-1", 1, LANE_BACKLOG);
    queue_add(&queue, "found-2", 1, LANE_BACKLOG);
    assert_string_equal(take(&queue, 5), "found-1");
    queue_add(&queue, "fresh-1", 5, LANE_FRESH);
    queue_add(&queue, "fresh-2", 5, LANE_FRESH);
    const struct strings order =
        STRINGS("fresh-1", "retry-1", "found-2", "fresh-2", "retry-2", "retry-3", "nothing");
    FOR_EACH (key, order)
        assert_string_equal(take(&queue, 5), *key);
}

static void retries_leave_room_and_a_change_takes_a_key_out_of_their_lane(void **state)
{
    (void)state;
    SCOPED_QUEUE(queue);
    queue.most_retries = 1;
    const struct strings keys = STRINGS("a", "b", "c", "d");
    FOR_EACH (key, keys) {
        queue_add(&queue, *key, 0, LANE_FRESH);
        queue_finish(&queue, take(&queue, 0), 0, failure);
    }
    assert_string_equal(take(&queue, 10), "a");
    assert_string_equal(take(&queue, 10), "nothing");
    assert_int_equal(queue_next_due(&queue), QUEUE_NEVER);

    queue_add(&queue, "c", 10, LANE_FRESH);
    queue_add(&queue, "c", 10, LANE_RETRY);
    assert_string_equal(take(&queue, 10), "c");
    queue_finish(&queue, "a", 10, success);
    assert_string_equal(take(&queue, 10), "b");
    queue_finish(&queue, "b", 10, success);
    assert_string_equal(take(&queue, 10), "d");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lanes_take_turns),
        cmocka_unit_test(retries_leave_room_and_a_change_takes_a_key_out_of_their_lane),
        cmocka_unit_test(keys_run_once_in_the_order_they_came),
        cmocka_unit_test(a_key_added_while_it_runs_runs_once_more_afterwards),
        cmocka_unit_test(the_earliest_due_time_wins_and_is_used_up),
        cmocka_unit_test(failures_back_off_until_a_delay_is_asked_for),
        cmocka_unit_test(many_keys_come_out_by_due_time_and_leave_nothing),
        cmocka_unit_test(load_counts_due_and_running_keys_only),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
