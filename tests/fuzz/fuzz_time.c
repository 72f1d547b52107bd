/* Durations and times. What was read is written so that it reads the same. */
#include "base/clock.h"
#include "tests/fuzz/target.h"

void fuzz(struct arena *arena, const char *text, size_t length)
{
    (void)length;
    millis value = 0, again = 0;
    struct error err = {0};
    if (duration_parse(text, &value, &err)) {
        PROPERTY(value >= 0 && !text_is_empty(duration_format_age(arena, value)));
        PROPERTY(duration_parse(duration_format(arena, value), &again, &err) && again == value);
    }
    /* An offset can carry a time out of the years that have four digits. */
    if (time_parse(text, &value, &err) && value >= time_or_zero("0000-01-01T00:00:00Z") &&
        value <= time_or_zero("9999-12-31T23:59:59.999Z"))
        PROPERTY(time_parse(time_format_micro(arena, value), &again, &err) && again == value);
}
