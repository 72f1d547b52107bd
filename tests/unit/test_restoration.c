/* What a restore would write, and when it refuses. */
#include "intervene/restoration.h"
#include "tests/support/driver_bench.h"

static struct records records;
static struct restoration plan;

static struct resource_entry entry_of(enum action action, enum resource_outcome outcome,
                                      const char *name)
{
    return (struct resource_entry){.kind = ITEM_IP,
                                   .id = FIRST,
                                   .verdict = {action, REASON_ONLY_OURS, "why"},
                                   .outcome = outcome,
                                   .former_tags = strings_copy(arena, STRINGS(OURS, "team=x")),
                                   .network_id = "internet",
                                   .name = name,
                                   .type = ADDRESS_EPHEMERAL,
                                   .allocation = "one"};
}

/* By way of JSON, as a restore gets it. */
static void add_record(struct resource_entry entry)
{
    const struct target target = {
        .source = {"v1", "Fake", "ns", "a", "uid"}, .cluster_id = "a", .project_id = "p"};
    struct record_status status = {.phase = PHASE_DONE, .ended_at = HOURS(2)};
    VECTOR_PUSH(arena, status.ledger.resources, entry);
    VECTOR_PUSH(arena, records, record_decode(arena, record_encode(arena, &target, &status)));
}

static struct metal_ip address_of(const char *allocation, struct strings tags)
{
    return (struct metal_ip){FIRST, allocation, "web", "internet", "p", false, tags, HOURS(1)};
}

/* The wanted tags, or the refusal. */
static const char *restore(const char *network, const struct metal_ip *today)
{
    struct loss loss;
    struct error err;
    if (!loss_find(arena, records, FIRST, &loss, &err) ||
        !restoration_plan(arena, loss, network, today, &plan, &err))
        return text_copy(arena, err.message);
    return strings_join(arena, plan.wanted.tags, " ");
}

static int set_up(void **state)
{
    records = (struct records){0};
    return release_set_up(state);
}

TEST(the_newest_write_counts_and_not_a_later_plan)
{
    add_record(entry_of(ACTION_FREE, OUTCOME_DONE, "old"));
    add_record(entry_of(ACTION_FREE, OUTCOME_DONE, "new"));
    add_record(entry_of(ACTION_FREE, OUTCOME_PENDING, "planned"));
    add_record(entry_of(ACTION_KEEP, OUTCOME_PENDING, "kept"));
    assert_string_equal(restore("", NULL), OURS " team=x " KEEP_KEY);
    assert_string_equal(plan.wanted.name, "new");
    assert_contains(restore("other", NULL), "was in network internet");
}

TEST(an_address_that_is_there_is_someone_elses_unless_it_was_restored)
{
    add_record(entry_of(ACTION_FREE, OUTCOME_DONE, "web"));
    struct metal_ip today = address_of("two", STRINGS(THEIRS, KEEP_KEY));
    assert_contains(restore("", &today), "someone else has");
    today = address_of("two", STRINGS(KEEP_KEY, OURS, "team=x"));
    assert_lacks(restore("", &today), "someone else has");
    assert_int_equal(plan.remedy, REMEDY_NONE);
    today.project_id = "q";
    assert_contains(restore("", &today), "someone else has");
}

TEST(a_free_that_was_only_planned_needs_no_restore)
{
    add_record(entry_of(ACTION_FREE, OUTCOME_PENDING, "web"));
    const struct metal_ip today = address_of("one", STRINGS(OURS));
    assert_contains(restore("", &today), "has not been freed");
}

TEST(only_the_clusters_claims_come_back_and_only_on_that_allocation)
{
    add_record(entry_of(ACTION_UNTAG, OUTCOME_DONE, "web"));
    struct metal_ip today = address_of("one", STRINGS(THEIRS));
    assert_string_equal(restore("", &today), THEIRS " " OURS " " KEEP_KEY);
    assert_int_equal(plan.remedy, REMEDY_RETAG);
    today.allocation_uuid = "two";
    assert_contains(restore("", &today), "someone else has");
    assert_contains(restore("", NULL), "has been freed since");
}

TEST(an_older_record_needs_a_network_and_goes_by_age)
{
    struct resource_entry entry = entry_of(ACTION_FREE, OUTCOME_DONE, NULL);
    entry.network_id = entry.allocation = NULL;
    entry.type = ADDRESS_UNRECORDED;
    add_record(entry);
    assert_contains(restore("", NULL), "--network");
    assert_contains(restore("internet", NULL), KEEP_KEY);
    assert_false(plan.wanted.is_static);

    entry.verdict.action = ACTION_UNTAG;
    add_record(entry);
    struct metal_ip today = address_of("any", STRINGS(THEIRS));
    assert_contains(restore("", &today), OURS);
    today.created = HOURS(3);
    assert_contains(restore("", &today), "someone else has");
}

#define RESTORE_CASE(name) cmocka_unit_test_setup_teardown(name, set_up, release_tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        RESTORE_CASE(the_newest_write_counts_and_not_a_later_plan),
        RESTORE_CASE(an_address_that_is_there_is_someone_elses_unless_it_was_restored),
        RESTORE_CASE(a_free_that_was_only_planned_needs_no_restore),
        RESTORE_CASE(only_the_clusters_claims_come_back_and_only_on_that_allocation),
        RESTORE_CASE(an_older_record_needs_a_network_and_goes_by_age),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
