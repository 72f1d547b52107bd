/* What a YAML scalar means, by the YAML 1.1 rules that kubectl follows. */
#include "base/format/yaml.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define LARGEST_EXACT_INTEGER (UINT64_C(1) << 53)
#define DECIMAL_DIGITS "0123456789"

bool yaml_plain_is_null(const char *text)
{
    return text_is_empty(text) || strings_contain(STRINGS("~", "null", "Null", "NULL"), text);
}

bool yaml_boolean(const char *text, bool *flag)
{
    *flag = strings_contain(
        STRINGS("true", "True", "TRUE", "yes", "Yes", "YES", "y", "Y", "on", "On", "ON"), text);
    return *flag || strings_contain(STRINGS("false", "False", "FALSE", "no", "No", "NO", "n", "N",
                                            "off", "Off", "OFF"),
                                    text);
}

static bool read_digits(const char *text, const char *digits, int base, double *number)
{
    if (text[0] == '\0' || text[strspn(text, digits)] != '\0')
        return false;
    unsigned long long whole = strtoull(text, NULL, base);
    *number = whole <= LARGEST_EXACT_INTEGER ? (double)whole : (double)INFINITY;
    return true;
}

static bool read_magnitude(const char *text, double *number)
{
    if (text_has_prefix(text, "0x") || text_has_prefix(text, "0X"))
        return read_digits(text + 2, DECIMAL_DIGITS "abcdefABCDEF", 16, number);
    if (text_has_prefix(text, "0o"))
        return read_digits(text + 2, "01234567", 8, number);
    if (text_has_prefix(text, "0b"))
        return read_digits(text + 2, "01", 2, number);
    if (text[0] == '0' && read_digits(text, "01234567", 8, number))
        return true;
    if (read_digits(text, DECIMAL_DIGITS, 10, number))
        return true;
    if (strings_contain(STRINGS(".inf", ".Inf", ".INF", ".nan", ".NaN", ".NAN"), text)) {
        *number = (double)INFINITY;
        return true;
    }
    if (strspn(text, DECIMAL_DIGITS ".") == 0 || text[strspn(text, DECIMAL_DIGITS ".eE+-")] != '\0')
        return false;
    /* A short commit hash such as 12e4567 overflows, and stays a string. */
    char *end = NULL;
    *number = strtod(text, &end);
    return *end == '\0' && isfinite(*number);
}

static bool read_number(const char *text, double *number)
{
    if (strspn(text, DECIMAL_DIGITS ".+-") == 0)
        return false;
    SCOPED_ARENA(scratch);
    bool has_sign = text[0] == '-' || text[0] == '+';
    if (!read_magnitude(text_replace(scratch, has_sign ? text + 1 : text, "_", ""), number))
        return false;
    if (text[0] == '-' && *number > 0)
        *number = -*number;
    return true;
}

json *yaml_plain_value(const char *text)
{
    bool flag = false;
    double number = 0;
    if (yaml_plain_is_null(text))
        return must_have(cJSON_CreateNull());
    if (yaml_boolean(text, &flag))
        return must_have(cJSON_CreateBool(flag));
    if (!read_number(text, &number))
        return must_have(cJSON_CreateString(text));
    return isfinite(number) ? must_have(cJSON_CreateNumber(number)) : NULL;
}
