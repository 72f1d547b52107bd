#include "base/metrics.h"

#include <inttypes.h>
#include <pthread.h>

#include "base/text.h"

struct metric_series {
    const char *labels[METRIC_MAX_LABELS];
    double value;     /* a histogram's sum */
    uint64_t *counts; /* a histogram's cumulative counts, +Inf last */
    struct metric_series *next;
};

static pthread_mutex_t values_lock = PTHREAD_MUTEX_INITIALIZER;
static struct metric *exposed;

static pthread_mutex_t sources_lock = PTHREAD_MUTEX_INITIALIZER;
static struct metric_source *sources;

static void expose(struct metric *metric)
{
    if (metric->storage != NULL)
        return;
    metric->storage = arena_new();
    metric->next = exposed;
    exposed = metric;
}

static struct metric_series *series_for(struct metric *metric, struct label_values labels)
{
    expose(metric);
    struct arena *storage = metric->storage;
    struct metric_series **slot = &metric->series;
    for (; *slot != NULL; slot = &(*slot)->next) {
        size_t same = 0;
        while (same < METRIC_MAX_LABELS && text_equal((*slot)->labels[same], labels.values[same]))
            same++;
        if (same == METRIC_MAX_LABELS)
            return *slot;
    }
    *slot = ARENA_NEW(storage, struct metric_series);
    (*slot)->counts = arena_alloc(storage, metric->bound_count + 1, sizeof(uint64_t));
    for (size_t i = 0; i < METRIC_MAX_LABELS; i++)
        (*slot)->labels[i] = text_copy(storage, labels.values[i]);
    return *slot;
}

void metric_add(struct metric *metric, struct label_values labels, double amount)
{
    pthread_mutex_lock(&values_lock);
    series_for(metric, labels)->value += amount;
    pthread_mutex_unlock(&values_lock);
}

void metric_set(struct metric *metric, struct label_values labels, double value)
{
    pthread_mutex_lock(&values_lock);
    series_for(metric, labels)->value = value;
    pthread_mutex_unlock(&values_lock);
}

void metric_observe(struct metric *metric, struct label_values labels, double value)
{
    pthread_mutex_lock(&values_lock);
    struct metric_series *series = series_for(metric, labels);
    series->value += value;
    for (size_t i = 0; i <= metric->bound_count; i++)
        series->counts[i] += i == metric->bound_count || value <= metric->bounds[i];
    pthread_mutex_unlock(&values_lock);
}

void metric_clear(struct metric *metric)
{
    pthread_mutex_lock(&values_lock);
    expose(metric);
    arena_unref(metric->storage);
    metric->storage = arena_new();
    metric->series = NULL;
    pthread_mutex_unlock(&values_lock);
}

void metrics_add_source(struct metric_source *source)
{
    pthread_mutex_lock(&sources_lock);
    source->next = sources;
    sources = source;
    pthread_mutex_unlock(&sources_lock);
}

void metrics_remove_source(struct metric_source *source)
{
    pthread_mutex_lock(&sources_lock);
    struct metric_source **slot = &sources;
    while (*slot != NULL && *slot != source)
        slot = &(*slot)->next;
    if (*slot != NULL)
        *slot = source->next;
    pthread_mutex_unlock(&sources_lock);
}

static void render_sample(struct buffer *out, const struct metric *metric,
                          const struct metric_series *series, const char *suffix, const char *bound,
                          double value)
{
    SCOPED_ARENA(arena);
    struct strings pairs = {0};
    for (size_t i = 0; i < METRIC_MAX_LABELS && metric->labels[i] != NULL; i++) {
        const char *text = text_replace(arena, series->labels[i], "\\", "\\\\");
        text = text_replace(arena, text_replace(arena, text, "\"", "\\\""), "\n", "\\n");
        VECTOR_PUSH(arena, pairs, text_format(arena, "%s=\"%s\"", metric->labels[i], text));
    }
    if (bound != NULL)
        VECTOR_PUSH(arena, pairs, text_format(arena, "le=\"%s\"", bound));
    buffer_format(out, "%s%s", metric->name, suffix);
    if (pairs.count > 0)
        buffer_format(out, "{%s}", strings_join(arena, pairs, ","));
    buffer_format(out, " %.15g\n", value);
}

static void render_histogram(struct buffer *out, const struct metric *metric,
                             const struct metric_series *series)
{
    SCOPED_ARENA(arena);
    const double total = (double)series->counts[metric->bound_count];
    for (size_t i = 0; i < metric->bound_count; i++)
        render_sample(out, metric, series, "_bucket", text_format(arena, "%g", metric->bounds[i]),
                      (double)series->counts[i]);
    render_sample(out, metric, series, "_bucket", "+Inf", total);
    render_sample(out, metric, series, "_sum", NULL, series->value);
    render_sample(out, metric, series, "_count", NULL, total);
}

void metrics_render(struct buffer *out)
{
    static const char *const type_names[] = {"counter", "gauge", "histogram"};
    pthread_mutex_lock(&sources_lock);
    for (struct metric_source *source = sources; source != NULL; source = source->next)
        source->refresh(source);

    /* Taken first, or another exposition could clear what has just been set. */
    pthread_mutex_lock(&values_lock);
    pthread_mutex_unlock(&sources_lock);
    for (const struct metric *metric = exposed; metric != NULL; metric = metric->next) {
        buffer_format(out, "# HELP %s %s\n# TYPE %s %s\n", metric->name, metric->help, metric->name,
                      type_names[metric->type]);
        for (const struct metric_series *one = metric->series; one != NULL; one = one->next) {
            if (metric->type == METRIC_HISTOGRAM)
                render_histogram(out, metric, one);
            else
                render_sample(out, metric, one, "", NULL, one->value);
        }
    }
    pthread_mutex_unlock(&values_lock);
}
