#include "kubeclient/auth/internal.h"

#include <string.h>
#include <unistd.h>

#include "base/format/base64.h"

#define TIMEOUT SECONDS(60)
#define INTERACTIVE_TIMEOUT MINUTES(5) /* a person may have to log in */

static bool describe_cluster(struct arena *arena, const struct kube_cluster *cluster, json *out,
                             struct error *err)
{
    const char *ca = NULL;
    if (!kube_pem_read(arena, cluster->ca, &ca, err))
        return false;
    json_set_string(out, "server", cluster->server);
    json_set_nonempty(out, "tls-server-name", cluster->server_name);
    json_set_nonempty(out, "proxy-url", cluster->proxy_url);
    if (ca != NULL)
        json_set_string(out, "certificate-authority-data", base64_encode(arena, ca));
    if (cluster->skip_verification)
        json_set_bool(out, "insecure-skip-tls-verify", true);
    if (cluster->disables_compression)
        json_set_bool(out, "disable-compression", true);
    if (cluster->exec_config != NULL)
        json_set_copy(out, "config", cluster->exec_config);
    return true;
}

static bool build_command(struct arena *arena, const struct kube_access *access,
                          struct subprocess *command, struct error *err)
{
    const struct kube_exec *exec = &access->user.exec;
    bool interactive = exec->input != KUBE_EXEC_INPUT_NEVER && isatty(STDIN_FILENO);
    if (exec->input == KUBE_EXEC_INPUT_ALWAYS && !interactive)
        return FAIL(err, ERROR_INVALID,
                    "interactiveMode is Always, but standard input is not a terminal");

    json *info = json_new_object(arena);
    json_set_string(info, "apiVersion", exec->api_version);
    json_set_string(info, "kind", "ExecCredential");
    json_set_bool(info, "spec.interactive", interactive);
    if (exec->wants_cluster &&
        !describe_cluster(arena, &access->cluster, json_ensure_object(info, "spec.cluster"), err))
        return false;

    *command = (struct subprocess){
        .program = exec->command,
        .arguments = exec->arguments,
        .environment = strings_copy(arena, exec->environment),
        .interactive = interactive,
        .has_terminal = interactive || access->is_attended,
    };
    if (!access->is_attended)
        command->timeout = interactive ? INTERACTIVE_TIMEOUT : TIMEOUT;
    VECTOR_PUSH(arena, command->environment,
                text_format(arena, "KUBERNETES_EXEC_INFO=%s", json_print(arena, info)));
    return true;
}

static bool read_reply(struct arena *arena, const char *output, const char *api_version,
                       struct kube_credential *credential, struct error *err)
{
    json *reply = NULL;
    if (!json_parse(arena, output, strlen(output), &reply, err))
        return WRAP(err, "its output is not JSON");
    if (!text_equal(json_string(reply, "kind"), "ExecCredential") ||
        !text_equal(json_string(reply, "apiVersion"), api_version))
        return FAIL(err, ERROR_MALFORMED, "its output is not an ExecCredential of %s", api_version);

    const char *token = NULL, *certificate = NULL, *key = NULL, *expiry = NULL;
    if (!json_read_string(reply, "status.token", JSON_OPTIONAL, &token, err) ||
        !json_read_string(reply, "status.clientCertificateData", JSON_OPTIONAL, &certificate,
                          err) ||
        !json_read_string(reply, "status.clientKeyData", JSON_OPTIONAL, &key, err) ||
        !json_read_string(reply, "status.expirationTimestamp", JSON_OPTIONAL, &expiry, err))
        return false;
    *credential = (struct kube_credential){
        .token = text_or(text_trim(arena, token), NULL),
        .certificate_pem = text_or(certificate, NULL),
        .key_pem = text_or(key, NULL),
    };
    if (text_is_empty(certificate) != text_is_empty(key))
        return FAIL(err, ERROR_MALFORMED, "it returned only one of certificate and key");
    if (credential->token == NULL && credential->key_pem == NULL)
        return FAIL(err, ERROR_MALFORMED, "it returned neither a token nor a certificate");
    if (text_has_control(credential->token))
        return FAIL(err, ERROR_MALFORMED, "its token holds a line break or control character");
    return text_is_empty(expiry) || time_parse(expiry, &credential->expires, err) ||
           FAIL(err, ERROR_MALFORMED, "status.expirationTimestamp is not an RFC 3339 time");
}

bool kube_exec_plugin_run(const struct context *ctx, const struct kube_access *access,
                          struct kube_credential *credential, struct error *err)
{
    const struct kube_exec *exec = &access->user.exec;
    struct subprocess command;
    const char *output = NULL;
    if (build_command(ctx->arena, access, &command, err) &&
        subprocess_run(ctx, &command, &output, err) &&
        read_reply(ctx->arena, output, exec->api_version, credential, err))
        return true;

    if (err->kind == ERROR_NOT_FOUND && exec->install_hint != NULL)
        error_set(err, err->kind, "%s; %s", err->message,
                  text_replace(ctx->arena, text_trim(ctx->arena, exec->install_hint), "\n", " "));
    /* A missing plugin must never pass for a missing object, which callers take as "gone". */
    if (err->kind != ERROR_CANCELLED && err->kind != ERROR_UNREACHABLE)
        err->kind = ERROR_UNAUTHENTICATED;
    return WRAP(err, "credential plugin %s", exec->command);
}
