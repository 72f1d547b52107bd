#include "base/metrics.h"
#include "tests/support/meddler.h"
#include "tests/support/sandbox.h"

static void refusals_name_the_object_and_carry_the_servers_words(void **state)
{
    struct sandbox *box = *state;
    struct error err = {0};
    assert_false(kube_get(&box->ctx, box->client, sandbox_ref(box, "a"), NULL, &err));
    assert_int_equal(err.kind, ERROR_NOT_FOUND);
    assert_contains(err.message, text_format(box->arena, "get ConfigMap %s/a", box->namespace));
    assert_contains(err.message, "configmaps \"a\" not found");
    assert_null(sandbox_find(box, "a"));

    const json *first = sandbox_create(box, "a", "1");
    sandbox_update(box, "a", "2");
    assert_false(
        kube_merge_patch(&box->ctx, box->client, sandbox_ref(box, "a"), first, NULL, &err));
    assert_int_equal(err.kind, ERROR_CONFLICT);
    assert_false(kube_delete(&box->ctx, box->client, sandbox_ref(box, "a"),
                             (struct kube_delete_options){.uid = "another"}, &err));
    assert_int_equal(err.kind, ERROR_CONFLICT);
    assert_string_equal(json_string(sandbox_find(box, "a"), "data.value"), "2");

    SCOPED_BUFFER(page);
    metrics_render(&page);
    assert_contains(buffer_text(&page), "rest_client_requests_total{code=\"409\",method=\"PATCH\"");
}

static void a_name_that_would_address_something_else_is_never_sent(void **state)
{
    struct sandbox *box = *state;
    struct meddler *meddler = meddler_install(&box->ctx);
    const struct kube_ref refs[] = {sandbox_ref(box, ""), sandbox_ref(box, ".."),
                                    KUBE_REF(&config_maps, "", "a")};
    for (size_t i = 0; i < COUNT_OF(refs); i++) {
        struct error err = {0};
        assert_false(
            kube_delete(&box->ctx, box->client, refs[i], (struct kube_delete_options){0}, &err));
        assert_int_equal(err.kind, ERROR_INVALID);
    }
    assert_int_equal(meddler_count(meddler, "/"), 0);
}

static bool refuse(struct write_gate *gate, const struct http_request *request, struct error *err)
{
    (void)gate;
    return FAIL(err, ERROR_WRITE_GATED, "held back: %s", request->description);
}

static void a_gate_stops_writes_but_not_dry_runs(void **state)
{
    struct sandbox *box = *state;
    sandbox_create(box, "a", "1");
    struct context gated = box->ctx;
    gated.gate = &(struct write_gate){.permits = refuse};
    struct kube_ref ref = sandbox_ref(box, "a");
    struct error failure = {0};
    assert_false(kube_delete(&gated, box->client, ref, (struct kube_delete_options){0}, &failure));
    assert_int_equal(failure.kind, ERROR_WRITE_GATED);
    assert_contains(failure.message, "held back: delete ConfigMap");

    ref.dry_run = true;
    MUST(kube_delete(&gated, box->client, ref, (struct kube_delete_options){0}, &err));
    MUST(
        kube_merge_patch(&gated, box->client, ref, sandbox_json(box, "{'data':null}"), NULL, &err));
    MUST(kube_create(&gated, box->client, ref, sandbox_json(box, "{'metadata':{'name':'b'}}"), NULL,
                     &err));
    assert_string_equal(json_string(sandbox_find(box, "a"), "data.value"), "1");
    assert_null(sandbox_find(box, "b"));
}

static void a_kind_that_is_not_installed_is_said_to_be_so(void **state)
{
    struct sandbox *box = *state;
    const char *const versions[] = {"nowhere.example.org/v1", "apps/v1", "apps/v9", "v1"};
    for (size_t i = 0; i < COUNT_OF(versions); i++) {
        struct kube_resource ghosts = {versions[i], "Ghost", "ghosts", false};
        const json *object;
        struct error failure = {0};
        assert_false(kube_get(&box->ctx, box->client, KUBE_REF(&ghosts, "", "a"), NULL, &failure));
        assert_contains(failure.message, "is not installed");
        MUST(kube_find(&box->ctx, box->client, KUBE_REF(&ghosts, "", "a"), &object, &err));
        assert_null(object);
    }
}

static void a_proxys_page_is_an_error_and_is_never_quoted(void **state)
{
    struct sandbox *box = *state;
    struct meddler *meddler = meddler_install(&box->ctx);
    const struct meddling pages[] = {
        {"/a", .status = 404, .body = "404 page not found hunter2"},
        {"/a", .status = 502, .body = "{\"message\":\"hunter2\"}"},
        {"/a", .status = 200, .body = "<html>hunter2</html>"},
        {"/a", .status = 200, .body = "{\"message\":\"hunter2\"}"},
    };
    for (size_t i = 0; i < COUNT_OF(pages); i++) {
        meddler_add(meddler, pages[i]);
        struct error err = {0};
        assert_false(kube_find(&box->ctx, box->client, sandbox_ref(box, "a"), NULL, &err));
        assert_int_not_equal(err.kind, ERROR_NOT_FOUND);
        assert_lacks(err.message, "hunter2");
    }
}

static void only_a_short_retry_after_is_waited_out_and_only_if_it_is_safe(void **state)
{
    struct sandbox *box = *state;
    struct meddler *meddler = meddler_install(&box->ctx);
    meddler_add(meddler, (struct meddling){"configmaps", .status = 429, .retry_after = 10});
    sandbox_create(box, "a", "1");
    assert_int_equal(meddler_count(meddler, "configmaps"), 2);

    meddler_add(meddler, (struct meddling){"configmaps", .status = 429, .retry_after = MINUTES(1)});
    meddler_add(meddler, (struct meddling){"configmaps", .status = 503, .retry_after = 10});
    for (int i = 0; i < 2; i++) {
        struct error err = {0};
        assert_false(kube_delete(&box->ctx, box->client, sandbox_ref(box, "a"),
                                 (struct kube_delete_options){0}, &err));
        assert_int_equal(err.kind, ERROR_TRANSIENT);
    }
    assert_non_null(sandbox_find(box, "a"));
}

static const json *add(const struct sandbox *box, const json *object, const char *finalizer)
{
    MUST(kube_add_finalizer(&box->ctx, box->client, &config_maps, &object, finalizer, &err));
    return object;
}

static void drop(const struct sandbox *box, const json *object, const char *finalizer)
{
    MUST(kube_remove_finalizer(&box->ctx, box->client, &config_maps, &object, finalizer, &err));
}

static const char *finalizers(const struct sandbox *box)
{
    return strings_join(
        box->arena, json_strings(box->arena, sandbox_find(box, "a"), "metadata.finalizers"), " ");
}

static void finalizer_changes_from_a_stale_copy_keep_those_of_others(void **state)
{
    struct sandbox *box = *state;
    const json *bare = sandbox_create(box, "a", "1");
    add(box, bare, "x.io/first");
    const json *stale = add(box, bare, "x.io/ours");
    add(box, bare, "x.io/ours");
    add(box, bare, "x.io/last");
    assert_string_equal(finalizers(box), "x.io/first x.io/ours x.io/last");

    drop(box, stale, "x.io/first");
    drop(box, stale, "x.io/ours");
    assert_string_equal(finalizers(box), "x.io/last");
    sandbox_delete(box, "a");
    const json *deleting = sandbox_find(box, "a");
    assert_true(kube_is_deleting(deleting));
    struct error err = {0};
    assert_false(
        kube_add_finalizer(&box->ctx, box->client, &config_maps, &deleting, "x.io/n", &err));
    assert_contains(err.message, "no new finalizers");
    drop(box, deleting, "x.io/last");
    assert_null(sandbox_find(box, "a"));
    drop(box, deleting, "x.io/last");
}

static void another_object_of_the_same_name_is_left_alone(void **state)
{
    struct sandbox *box = *state;
    const json *old = add(box, sandbox_create(box, "a", "1"), "x.io/ours");
    sandbox_delete(box, "a");
    drop(box, old, "x.io/ours");
    add(box, sandbox_create(box, "a", "2"), "x.io/ours");

    drop(box, old, "x.io/ours");
    struct error err = {0};
    assert_false(kube_add_finalizer(&box->ctx, box->client, &config_maps, &old, "x.io/more", &err));
    assert_int_equal(err.kind, ERROR_NOT_FOUND);
    assert_false(kube_annotate(&box->ctx, box->client, &config_maps, &old, "x.io/k", "v", &err));
    assert_int_equal(err.kind, ERROR_NOT_FOUND);
    assert_string_equal(finalizers(box), "x.io/ours");
    assert_false(kube_has_annotation(sandbox_find(box, "a"), "x.io/k"));
}

static void annotations_change_one_at_a_time(void **state)
{
    struct sandbox *box = *state;
    const json *object = sandbox_create(box, "a", "1"), *stale = object;
    MUST(kube_annotate(&box->ctx, box->client, &config_maps, &object, "x.io/a", "1", &err));
    MUST(kube_annotate(&box->ctx, box->client, &config_maps, &stale, "x.io/b", "2", &err));
    MUST(kube_annotate(&box->ctx, box->client, &config_maps, &object, "x.io/a", NULL, &err));
    assert_false(kube_has_annotation(object, "x.io/a"));
    assert_string_equal(kube_annotation(object, "x.io/b"), "2");
}

static void secret_values_are_decoded(void **state)
{
    struct sandbox *box = *state;
    const json *secret;
    const char *value;
    MUST(kube_create(&box->ctx, box->client, KUBE_REF(&kube_secrets, box->namespace, NULL),
                     sandbox_json(box, "{'metadata':{'name':'s'},'stringData':{'a.b':'x'}}"),
                     &secret, &err));
    MUST(kube_secret_value(box->arena, secret, "a.b", &value, &err));
    assert_string_equal(value, "x");
    MUST(kube_secret_value(box->arena, secret, "absent", &value, &err));
    assert_string_equal(value, "");
}

/* Also checks that the names rise, so that none came twice. */
static size_t count_listed(struct sandbox *box, struct kube_query query, struct error *err)
{
    struct kube_listing *listing = kube_list(&box->ctx, box->client, query);
    size_t count = 0;
    for (const json *item; (item = kube_list_next(listing)) != NULL; count++) {
        assert_string_equal(kube_name(item), text_format(box->arena, "m%03zu", count));
        assert_true((json_at(item, "data") == NULL) == query.metadata_only);
    }
    return kube_list_finish(listing, err) ? count : SIZE_MAX;
}

static void pages_grow_for_small_objects_and_shrink_for_large_ones(void **state)
{
    struct sandbox *box = *state;
    const char *large = text_format(box->arena, "%*s", 100 * 1024, "");
    for (int i = 0; i < 150; i++)
        sandbox_create(box, text_format(box->arena, "m%03d", i), i < 90 ? "small" : large);
    struct meddler *meddler = meddler_install(&box->ctx);
    struct error err = {0};
    assert_int_equal(count_listed(box, box->query, &err), 150);
    assert_int_equal(meddler_count(meddler, "limit=256"), 1);
    assert_int_equal(meddler_count(meddler, "resourceVersion"), 0);
    assert_in_range(meddler_largest_reply(meddler), 1, 4 << 20);
}

static void lists_take_selectors_and_can_be_empty_or_metadata_only(void **state)
{
    struct sandbox *box = *state;
    struct error err = {0};
    struct kube_query query = box->query;
    assert_int_equal(count_listed(box, query, &err), 0);
    query.metadata_only = true;
    assert_int_equal(count_listed(box, query, &err), 0);
    sandbox_create(box, "m000", "1");
    sandbox_create(box, "m001", "1");
    query.field_selector = "metadata.name!=m001";
    assert_int_equal(count_listed(box, query, &err), 1);
    query.label_selector = "team in (a, b)";
    assert_int_equal(count_listed(box, query, &err), 0);
}

static void an_expired_continue_token_fails_the_list(void **state)
{
    struct sandbox *box = *state;
    sandbox_create(box, "m000", "1");
    sandbox_create(box, "m001", "1");
    struct meddling expiry = {"continue=", .rewrite = sandbox_token_expirer(box)};
    meddler_add(meddler_install(&box->ctx), expiry);
    box->query.page_size = 1;
    struct error err = {0};
    assert_int_equal(count_listed(box, box->query, &err), SIZE_MAX);
    assert_int_equal(err.kind, ERROR_EXPIRED);
}

int main(void)
{
    http_global_init();
    const struct CMUnitTest tests[] = {
        SANDBOX_TEST(refusals_name_the_object_and_carry_the_servers_words),
        SANDBOX_TEST(a_name_that_would_address_something_else_is_never_sent),
        SANDBOX_TEST(a_gate_stops_writes_but_not_dry_runs),
        SANDBOX_TEST(a_kind_that_is_not_installed_is_said_to_be_so),
        SANDBOX_TEST(a_proxys_page_is_an_error_and_is_never_quoted),
        SANDBOX_TEST(only_a_short_retry_after_is_waited_out_and_only_if_it_is_safe),
        SANDBOX_TEST(finalizer_changes_from_a_stale_copy_keep_those_of_others),
        SANDBOX_TEST(another_object_of_the_same_name_is_left_alone),
        SANDBOX_TEST(annotations_change_one_at_a_time),
        SANDBOX_TEST(secret_values_are_decoded),
        SANDBOX_TEST(pages_grow_for_small_objects_and_shrink_for_large_ones),
        SANDBOX_TEST(lists_take_selectors_and_can_be_empty_or_metadata_only),
        SANDBOX_TEST(an_expired_continue_token_fails_the_list),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
