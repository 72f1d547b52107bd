/* Teardown records. Once written by us, a record reads back unchanged. */
#include "actuator/record/record.h"
#include "tests/fuzz/target.h"

static json *rewrite(struct arena *arena, const json *object)
{
    const struct record record = record_decode(arena, object);
    return record_encode(arena, &record.target, &record.state);
}

void fuzz(struct arena *arena, const char *text, size_t length)
{
    (void)length;
    const json *written = rewrite(arena, rewrite(arena, document_or_null(arena, text)));
    PROPERTY(same_json(arena, written, rewrite(arena, written)));
}
