/* Kubeconfig text, read and selected but never used. No token that could break out of its header
 * gets through. */
#include "kubeclient/auth/selection.h"
#include "tests/fuzz/target.h"

static void select_context(struct arena *arena, const struct kubeconfig *config,
                           const char *context)
{
    struct kube_access access = {0};
    struct error err = {0};
    if (!kubeconfig_select(arena, config, &(struct kube_client_options){.context = context},
                           &access, &err)) {
        PROPERTY(!text_is_empty(err.message));
        return;
    }
    PROPERTY(!text_is_empty(access.cluster.server));
    PROPERTY(!text_has_control(access.cluster.server) && !text_has_control(access.user.token));
    PROPERTY(access.cluster.ca.text == NULL || access.cluster.ca.file == NULL);
}

void fuzz(struct arena *arena, const char *text, size_t length)
{
    (void)length;
    struct kubeconfig config = {0};
    struct error err = {0};
    if (!kubeconfig_add(arena, &config, "/k/config", text, &err)) {
        PROPERTY(names_file_and_line(&err, "/k/config"));
        return;
    }
    select_context(arena, &config, NULL);
    FOR_EACH (context, config.contexts)
        select_context(arena, &config, context->name);
}
