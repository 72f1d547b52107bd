/* Files and credentials as people save them, and those past the limits of docs/reference.md. */
#include <string.h>

#include "base/buffer.h"
#include "base/format/yaml.h"
#include "kubeclient/auth/internal.h"
#include "kubeclient/client.h"
#include "metalclient/access.h"
#include "policy/policy.h"
#include "tests/support/home.h"
#include "tests/support/refusal.h"

#define CONTEXT \
    "current-context: x\ncontexts:\n- name: x\n  context:\n    cluster: c\n    user: u\n"
#define CLUSTER "clusters:\n- name: c\n  cluster:\n    server: https://127.0.0.1:1\n"
#define USER "users:\n- name: u\n  user:\n"

static const char *as_on_windows(struct arena *arena, const char *text)
{
    return text_format(arena, "\xef\xbb\xbf%s", text_replace(arena, text, "\n", "\r\n"));
}

static bool load(struct home home, const char *text, struct kube_access *access, struct error *err)
{
    const struct kube_client_options options = {.kubeconfig = home_write(home, "config", text)};
    return kube_access_load(home.arena, &options, access, err);
}

static void a_kubeconfig_reads_the_same_however_it_was_saved(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    const struct home home = home_new(arena);
    const struct strings forms = STRINGS(
        CONTEXT CLUSTER USER "    token: t\n",
        "# mine\n---\n" CONTEXT "\n# prod\n" CLUSTER USER "    token: t # rotate\n",
        CONTEXT CLUSTER USER "    token: |\n      t\n",
        CONTEXT CLUSTER "users: [{name: u,\n  user: {token: \"t\\r\\n\"}}]",
        CONTEXT CLUSTER "users:\n- {name: v, user: &v {token: t}}\n- {name: u, user: {<<: *v}}\n");
    FOR_EACH (form, forms) {
        const struct strings texts = STRINGS(*form, as_on_windows(arena, *form));
        FOR_EACH (text, texts) {
            struct kube_access access = {0};
            MUST(load(home, *text, &access, &err));
            assert_string_equal(access.cluster.server, "https://127.0.0.1:1");
            assert_string_equal(access.user.token, "t");
        }
    }
    struct kube_access access = {0};
    MUST_FAIL(
        load(home, as_on_windows(arena, CONTEXT CLUSTER USER "    token: *gone\n"), &access, &err),
        ERROR_INVALID, "config:14: ");
}

static void a_line_break_after_a_metal_key_or_token_changes_no_header(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    const struct metal_access pairs[][2] = {
        {{.hmac_key = "k", .hmac_type = "Metal-Edit"},
         {.hmac_key = "k\r\n", .hmac_type = "Metal-Edit\n"}},
        {{.token = "t"}, {.token = "t\n"}},
    };
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        const char *headers[2];
        for (size_t side = 0; side < 2; side++) {
            struct metal_access access = pairs[i][side];
            access.endpoint = "https://127.0.0.1:1";
            MUST(metal_access_check(arena, &access, &err));
            const struct strings sent = metal_access_headers(arena, &access, "GET", 0);
            /* A signature differs with each salt, so the key is compared in its place. */
            headers[side] = text_is_empty(access.token)
                                ? text_format(arena, "%s %s", access.hmac_type, access.hmac_key)
                                : strings_join(arena, sent, "|");
        }
        assert_string_equal(headers[0], headers[1]);
    }
}

static const char *padded(struct arena *arena, const char *text, size_t length)
{
    char *result = memset(arena_alloc(arena, length + 1, 1), ' ', length);
    memcpy(result, text, strnlen(text, length));
    return result;
}

static void a_file_past_its_limit_is_refused_by_name(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    const struct home home = home_new(arena);
    struct kube_access access = {0};
    MUST_FAIL(load(home, padded(arena, CONTEXT CLUSTER, YAML_MAX_BYTES + 1), &access, &err),
              ERROR_INVALID, "config: longer than the limit of 16777216 bytes");

    const char *pem = NULL;
    const struct kube_pem key = {
        .file = home_write(home, "key", padded(arena, "-----BEGIN ", 1 << 20))};
    MUST(kube_pem_read(arena, key, &pem, &err));
    home_write(home, "key", padded(arena, pem, (1 << 20) + 1));
    MUST_FAIL(kube_pem_read(arena, key, &pem, &err), ERROR_INVALID,
              "key: longer than the limit of 1048576 bytes");
}

static void a_kubeconfig_with_too_many_entries_is_refused_at_the_first_extra_one(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    SCOPED_BUFFER(text);
    struct kubeconfig config = {0};
    buffer_add(&text, "users:\n");
    for (int i = 0; i <= KUBECONFIG_MAX_ENTRIES; i++)
        buffer_format(&text, "- name: u%d\n", i);
    MUST_FAIL(kubeconfig_add(arena, &config, "f", buffer_text(&text), &err), ERROR_INVALID,
              "f:10002: users has too many entries");
}

static struct policy_problems check_with_hooks(struct arena *arena, int count)
{
    SCOPED_BUFFER(text);
    buffer_add(
        &text,
        "apiVersion: metal-teardown.dev/v1alpha1\nkind: TeardownPolicy\nmetadata: {name: p}\n"
        "spec:\n  preDelete:\n  - name: s\n    hooks:\n      manifests: |\n");
    for (int i = 0; i < count; i++)
        buffer_format(
            &text,
            "        ---\n        {apiVersion: v1, kind: ConfigMap, metadata: {name: c%d, "
            "namespace: '${teardown.namespace}', annotations: {helm.sh/hook: pre-delete}}}\n",
            i);
    json *policy = NULL;
    const struct yaml_source source = {"f", as_on_windows(arena, buffer_text(&text)), YAML_TYPED};
    MUST(yaml_parse(arena, source, &policy, &err));
    return policy_check(arena, policy, false);
}

static void a_step_may_have_fifty_hooks_and_no_more(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    MUST(problems_are_none(check_with_hooks(arena, 50), &err));
    MUST_FAIL(problems_are_none(check_with_hooks(arena, 51), &err), ERROR_INVALID, " 50 ");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_kubeconfig_reads_the_same_however_it_was_saved),
        cmocka_unit_test(a_line_break_after_a_metal_key_or_token_changes_no_header),
        cmocka_unit_test(a_file_past_its_limit_is_refused_by_name),
        cmocka_unit_test(a_kubeconfig_with_too_many_entries_is_refused_at_the_first_extra_one),
        cmocka_unit_test(a_step_may_have_fifty_hooks_and_no_more),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
