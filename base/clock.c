#include "base/clock.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <time.h>

#include "base/buffer.h"
#include "base/text.h"

static millis read_clock(clockid_t id)
{
    struct timespec now;
    clock_gettime(id, &now);
    return SECONDS(now.tv_sec) + now.tv_nsec / 1000000;
}

static millis system_monotonic(const struct clock *clock)
{
    (void)clock;
    return read_clock(CLOCK_MONOTONIC);
}

static millis system_wall(const struct clock *clock)
{
    (void)clock;
    return read_clock(CLOCK_REALTIME);
}

const struct clock system_clock = {.monotonic = system_monotonic, .wall = system_wall};

/* Takes exactly `digits` digits and then `separator`, unless that is NUL. */
static bool take_field(const char **text, int digits, int highest, char separator, int *value)
{
    *value = 0;
    for (; digits > 0; digits--, (*text)++) {
        if (!isdigit((unsigned char)**text))
            return false;
        *value = *value * 10 + (**text - '0');
    }
    if (separator != '\0') {
        if (toupper((unsigned char)**text) != separator)
            return false;
        (*text)++;
    }
    return *value <= highest;
}

static bool take_offset(const char *text, millis *offset)
{
    *offset = 0;
    if (text_equal(text, "Z") || text_equal(text, "z"))
        return true;
    const char sign = *text++;
    int hours = 0, minutes = 0;
    if ((sign != '+' && sign != '-') || !take_field(&text, 2, 23, ':', &hours) ||
        !take_field(&text, 2, 59, '\0', &minutes) || *text != '\0')
        return false;
    *offset = (sign == '-' ? -1 : 1) * (HOURS(hours) + MINUTES(minutes));
    return true;
}

static bool take_time(const char *text, millis *wall)
{
    struct tm date = {0};
    if (!take_field(&text, 4, 9999, '-', &date.tm_year) ||
        !take_field(&text, 2, 12, '-', &date.tm_mon) ||
        !take_field(&text, 2, 31, 'T', &date.tm_mday) ||
        !take_field(&text, 2, 23, ':', &date.tm_hour) ||
        !take_field(&text, 2, 59, ':', &date.tm_min) ||
        !take_field(&text, 2, 59, '\0', &date.tm_sec))
        return false;
    millis fraction = 0, offset = 0;
    if (text[0] == '.' && isdigit((unsigned char)text[1]))
        for (millis unit = 100; isdigit((unsigned char)*++text); unit /= 10)
            fraction += (*text - '0') * unit;
    date.tm_year -= 1900;
    const int month = --date.tm_mon;
    const time_t seconds = timegm(&date);
    /* timegm() rolls a day that does not exist into another month. */
    if (!take_offset(text, &offset) || date.tm_mon != month)
        return false;
    *wall = SECONDS(seconds) + fraction - offset;
    return true;
}

bool time_parse(const char *text, millis *wall, struct error *err)
{
    return take_time(text_or(text, ""), wall) ||
           FAIL(err, ERROR_INVALID, "\"%.64s\" is not an RFC 3339 time", text_or(text, ""));
}

millis time_or_zero(const char *text)
{
    millis wall = 0;
    return take_time(text_or(text, ""), &wall) ? wall : 0;
}

millis time_earliest(millis one, millis other)
{
    return one == 0 || (other != 0 && other < one) ? other : one;
}

static char *format_time(struct arena *arena, millis wall, bool with_fraction)
{
    const millis fraction = (wall % 1000 + 1000) % 1000;
    const time_t seconds = (wall - fraction) / 1000;
    struct tm date = {0};
    gmtime_r(&seconds, &date);
    return text_format(arena, "%04d-%02d-%02dT%02d:%02d:%02d%sZ", date.tm_year + 1900,
                       date.tm_mon + 1, date.tm_mday, date.tm_hour, date.tm_min, date.tm_sec,
                       with_fraction ? text_format(arena, ".%03d000", (int)fraction) : "");
}

char *time_format(struct arena *arena, millis wall)
{
    return format_time(arena, wall, false);
}

char *time_format_micro(struct arena *arena, millis wall)
{
    return format_time(arena, wall, true);
}

/* One number and its unit, in milliseconds. */
static bool take_duration_part(const char **text, double *total)
{
    static const struct {
        const char *name;
        double length;
    } units[] = {{"ns", 1e-6}, {"us", 1e-3}, {"\xc2\xb5s", 1e-3}, {"\xce\xbcs", 1e-3},
                 {"ms", 1},    {"s", 1e3},   {"m", 6e4},          {"h", 3.6e6}};
    double value = 0, scale = 1;
    int digits = 0;
    for (; isdigit((unsigned char)**text); (*text)++, digits++)
        value = value * 10 + (**text - '0');
    if (**text == '.')
        for ((*text)++; isdigit((unsigned char)**text); (*text)++, digits++) {
            scale /= 10;
            value += (**text - '0') * scale;
        }
    for (size_t i = 0; digits > 0 && i < COUNT_OF(units); i++)
        if (text_has_prefix(*text, units[i].name)) {
            *text += strlen(units[i].name);
            *total += value * units[i].length;
            return true;
        }
    return false;
}

bool duration_parse(const char *text, millis *duration, struct error *err)
{
    const double longest = 9.2e12; /* Go's: 292 years */
    text = text_or(text, "");
    const char *rest = text + (text[0] == '+');
    double total = 0;
    bool valid = *rest != '\0';
    if (!text_equal(rest, "0"))
        while (valid && *rest != '\0')
            valid = take_duration_part(&rest, &total) && total < longest;
    if (!valid)
        return FAIL(err, ERROR_INVALID, "\"%.64s\" is not a duration such as 30s or 1h30m", text);
    /* Zero often means "off" or "the default", so nothing longer may round to it. */
    *duration = total > 0 && total < 1 ? 1 : llround(total);
    return true;
}

char *duration_format(struct arena *arena, millis duration)
{
    static const struct {
        const char *name;
        millis length;
    } units[] = {{"h", HOURS(1)}, {"m", MINUTES(1)}, {"s", SECONDS(1)}, {"ms", 1}};
    SCOPED_BUFFER(out);
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        if (duration >= units[i].length)
            buffer_format(&out, "%" PRId64 "%s", duration / units[i].length, units[i].name);
        duration %= units[i].length;
    }
    return text_copy(arena, text_or(out.data, "0s"));
}

char *duration_format_age(struct arena *arena, millis duration)
{
    if (duration >= HOURS(48))
        return text_format(arena, "%" PRId64 "d", duration / HOURS(24));
    if (duration >= HOURS(8))
        return duration_format(arena, duration - duration % HOURS(1));
    if (duration >= MINUTES(2))
        return duration_format(arena, duration - duration % MINUTES(1));
    return text_format(arena, "%" PRId64 "s", duration > 0 ? duration / 1000 : 0);
}
