#include "intervene/signature.h"

#include <stdlib.h>

static const struct kube_resource self_reviews = {"authentication.k8s.io/v1", "SelfSubjectReview",
                                                  "selfsubjectreviews", false};

static const char *operator_name(const struct site *site)
{
    json *question = json_new_object(site->ctx->arena);
    const json *answer = NULL;
    struct error err;
    json_set_string(question, "apiVersion", self_reviews.api_version);
    json_set_string(question, "kind", self_reviews.kind);
    const bool is_told = kube_create(site->ctx, site->actuator.kube,
                                     KUBE_REF(&self_reviews, NULL, NULL), question, &answer, &err);
    const char *login = text_or(getenv("USER"), "unknown");
    return is_told ? text_or(json_string(answer, "status.userInfo.username"), login) : login;
}

struct intervention intervention_sign(const struct site *site, enum intervention_verb verb,
                                      const char *reason)
{
    return (struct intervention){
        .verb = verb, .by = operator_name(site), .reason = reason, .at = context_wall(site->ctx)};
}
