/* metal-api-mock: serves a mock until a signal comes or its lifetime ends. */
#include <errno.h>
#include <signal.h>
#include <time.h>

#include "base/file.h"
#include "base/flags.h"
#include "tests/mock/server.h"

#define FILE_LIMIT ((size_t)1 << 30)

struct options {
    const char *listen, *url_file, *state, *base_path, *tls_cert, *tls_key;
    millis latency, lifetime;
    bool help, version;
};

static struct flags flag_table(struct arena *arena, struct options *options)
{
    *options = (struct options){.listen = "127.0.0.1:0", .lifetime = HOURS(12)};
    const struct flag table[] = {
        {"listen", .help = "address and port; port 0 picks a free one", .text = &options->listen},
        {"url-file", .help = "write the URL here once it serves", .text = &options->url_file},
        {"state", .help = "JSON file of objects and credentials", .text = &options->state},
        {"base-path", .help = "serve the API below this path", .text = &options->base_path},
        {"latency", .help = "delay each request by this", .duration = &options->latency},
        {"tls-cert", .help = "PEM certificate file, for HTTPS", .text = &options->tls_cert},
        {"tls-key", .help = "PEM key file, for HTTPS", .text = &options->tls_key},
        {"lifetime", .help = "stop after this long; 0s is never", .duration = &options->lifetime},
        {"version", .help = "print the version", .boolean = &options->version},
        {"help", 'h', .help = "print this help", .boolean = &options->help},
    };
    struct flags flags = {0};
    for (size_t i = 0; i < COUNT_OF(table); i++)
        VECTOR_PUSH(arena, flags, table[i]);
    return flags;
}

static bool read_if_named(struct arena *arena, const char *path, const char **text,
                          struct error *err)
{
    return text_is_empty(path) || file_read(arena, path, FILE_LIMIT, text, err);
}

static bool load_state(struct mock *mock, const char *path, struct error *err)
{
    SCOPED_ARENA(scratch);
    const char *state = "{}";
    if (!read_if_named(scratch, path, &state, err))
        return false;
    return mock_merge_text(mock, state, err) || WRAP(err, "%s", path);
}

/* By renaming, so that whoever waits for the file never reads half of it. */
static bool write_url(struct arena *arena, const char *path, const char *url, struct error *err)
{
    const char *partial = text_format(arena, "%s.partial", path);
    FILE *file = fopen(partial, "we");
    bool written = file != NULL && fprintf(file, "%s\n", url) > 0;
    if (file != NULL && fclose(file) == 0 && written && rename(partial, path) == 0)
        return true;
    return FAIL(err, ERROR_INVALID, "cannot write %s", path);
}

static void wait_for_end(const sigset_t *signals, millis lifetime)
{
    const struct timespec timeout = {lifetime / 1000, lifetime % 1000 * 1000000};
    while (sigtimedwait(signals, NULL, lifetime == 0 ? NULL : &timeout) < 0 && errno == EINTR)
        continue;
}

static bool run(struct arena *arena, const struct options *options, struct error *err)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    (void)signal(SIGPIPE, SIG_IGN);

    struct mock *mock = mock_new(arena);
    struct mock_server_options serving = {.listen = options->listen};
    struct mock_server *server = NULL;
    mock_set_base_path(mock, options->base_path);
    if (!load_state(mock, options->state, err) ||
        !read_if_named(arena, options->tls_cert, &serving.certificate_pem, err) ||
        !read_if_named(arena, options->tls_key, &serving.key_pem, err))
        return false;
    if (options->latency > 0)
        mock_set_latency(mock, options->latency);
    if (!mock_server_start(arena, mock, &serving, &server, err))
        return false;
    const char *url = mock_server_url(server);
    if (!text_is_empty(options->url_file) && !write_url(arena, options->url_file, url, err))
        return false;
    puts(url);
    (void)fflush(stdout);
    wait_for_end(&signals, options->lifetime);
    return true;
}

static bool parse_arguments(struct arena *arena, struct strings arguments, struct options *options,
                            struct error *err)
{
    struct strings operands = {0};
    if (!flags_parse(arena, flag_table(arena, options), arguments, &operands, err))
        return false;
    return operands.count == 0 ||
           FAIL(err, ERROR_INVALID, "unexpected argument %s", operands.items[0]);
}

int main(int argc, char **argv)
{
    SCOPED_ARENA(arena);
    struct options options;
    struct error err;
    if (!parse_arguments(arena, flags_arguments(arena, argc, argv), &options, &err)) {
        (void)fprintf(stderr, "metal-api-mock: %s; see --help\n", err.message);
        return 2;
    }
    if (options.help) {
        puts("Usage: metal-api-mock [flags]\n\n"
             "Serves a stateful model of metal-api and prints its URL. See docs/development.md.\n");
        flags_print(stdout, flag_table(arena, &options));
    } else if (options.version) {
        puts("metal-api-mock " METAL_TEARDOWN_VERSION);
    } else if (!run(arena, &options, &err)) {
        (void)fprintf(stderr, "metal-api-mock: %s\n", err.message);
        return 1;
    }
    return 0;
}
