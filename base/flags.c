#include "base/flags.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#define HELP_INDENT 8

struct strings flags_arguments(struct arena *arena, int argc, char **argv)
{
    struct strings arguments = {0};
    for (int i = 1; i < argc; i++)
        VECTOR_PUSH(arena, arguments, argv[i]);
    return arguments;
}

static bool is_true_or_false(const char *value)
{
    return text_is_truthy(value) ||
           strings_contain(STRINGS("0", "f", "F", "false", "FALSE", "False"), value);
}

static bool assign(struct arena *arena, const struct flag *flag, const char *value,
                   struct error *err)
{
    if (flag->list != NULL) {
        strings_add(arena, flag->list, value);
        return !text_is_empty(value) || FAIL(err, ERROR_INVALID, "must not be empty");
    }
    if (flag->duration != NULL)
        return duration_parse(value, flag->duration, err);
    if (flag->integer != NULL)
        return text_to_integer(value, flag->integer) ||
               FAIL(err, ERROR_INVALID, "\"%s\" is not a whole number", value);
    if (flag->text != NULL) {
        *flag->text = value;
        return true;
    }
    if (flag->boolean != NULL)
        *flag->boolean = text_is_truthy(value);
    return is_true_or_false(value) ||
           FAIL(err, ERROR_INVALID, "\"%s\" is neither true nor false", value);
}

/* Finds the flag that `argument` names, and the value attached to it, if any. */
static bool look_up(struct arena *arena, struct flags flags, const char *argument,
                    const struct flag **found, const char **value, struct error *err)
{
    const bool is_long = argument[1] == '-';
    const char *rest = is_long ? strchrnul(argument, '=') : argument + 2;
    const char *spelled = text_slice(arena, argument, (size_t)(rest - argument));
    *value = *rest == '\0' ? NULL : rest + (*rest == '=');
    FOR_EACH (flag, flags)
        if (is_long ? text_equal(flag->name, spelled + 2) : flag->letter == argument[1]) {
            *found = flag;
            return true;
        }
    return FAIL(err, ERROR_INVALID, "unknown flag %s", spelled);
}

/* Whether more flags follow a short switch, as in -Aw. -Afalse gives it a value instead. */
static bool is_joined(const struct flag *flag, const char *argument)
{
    return flag->boolean != NULL && isalpha((unsigned char)argument[1]) &&
           isalpha((unsigned char)argument[2]) && !is_true_or_false(argument + 2);
}

bool flags_parse(struct arena *arena, struct flags flags, struct strings arguments,
                 struct strings *operands, struct error *err)
{
    bool flags_ended = false;
    *operands = (struct strings){0};
    for (size_t i = 0; i < arguments.count; i++) {
        const char *argument = arguments.items[i], *value = NULL;
        const struct flag *flag = NULL;
        if (flags_ended || argument[0] != '-' || argument[1] == '\0') {
            VECTOR_PUSH(arena, *operands, argument);
            continue;
        }
        flags_ended = text_equal(argument, "--");
        if (flags_ended)
            continue;
        if (!look_up(arena, flags, argument, &flag, &value, err))
            return false;
        while (is_joined(flag, argument)) {
            *flag->boolean = true;
            argument = text_format(arena, "-%s", argument + 2);
            if (!look_up(arena, flags, argument, &flag, &value, err))
                return false;
        }
        if (value == NULL && flag->boolean == NULL && i + 1 == arguments.count)
            return FAIL(err, ERROR_INVALID, "--%s needs a value", flag->name);
        if (value == NULL)
            value = flag->boolean != NULL ? "true" : arguments.items[++i];
        if (!assign(arena, flag, value, err))
            return WRAP(err, "--%s", flag->name);
    }
    return true;
}

const char *flag_default(struct arena *arena, const struct flag *flag)
{
    if (flag->duration != NULL)
        return *flag->duration != 0 ? duration_format(arena, *flag->duration) : NULL;
    if (flag->integer != NULL)
        return text_format(arena, "%" PRId64, *flag->integer);
    if (flag->text != NULL)
        return *flag->text;
    return flag->boolean != NULL && *flag->boolean ? "true" : NULL;
}

const char *flag_spelling(struct arena *arena, const struct flag *flag)
{
    const char *type = flag->duration != NULL  ? " duration"
                       : flag->integer != NULL ? " number"
                       : flag->boolean == NULL ? " string"
                                               : "";
    return text_format(arena, "%s--%s%s",
                       flag->letter != '\0' ? text_format(arena, "-%c, ", flag->letter) : "",
                       flag->name, type);
}

void flags_print(FILE *out, struct flags flags)
{
    SCOPED_ARENA(arena);
    FOR_EACH (flag, flags) {
        const char *initial = flag_default(arena, flag);
        fprintf(out, "  %s%s\n", flag_spelling(arena, flag),
                text_is_empty(initial) ? "" : text_format(arena, " (default %s)", initial));
        const struct strings lines = text_wrap(arena, flag->help, HELP_WIDTH - HELP_INDENT);
        FOR_EACH (line, lines)
            fprintf(out, "%*s%s\n", HELP_INDENT, "", *line);
    }
}
