/* generate-manual PAGE: prints the page as it should be. */
#include "base/file.h"
#include "tests/manual/pages.h"

#define LONGEST_PAGE ((size_t)1 << 20)

static bool generate(struct arena *arena, const char *path, struct buffer *out, struct error *err)
{
    const char *page = NULL;
    if (text_has_suffix(path, "kubectl-teardown.1")) {
        man_page_write(arena, out);
        return true;
    }
    return file_read(arena, path, LONGEST_PAGE, &page, err) &&
           (markdown_refresh(arena, page, out, err) || WRAP(err, "%s", path));
}

int main(int argc, char **argv)
{
    SCOPED_ARENA(arena);
    SCOPED_BUFFER(out);
    struct error err;
    if (argc != 2) {
        (void)fputs("usage: generate-manual PAGE\n", stderr);
        return EXIT_USAGE;
    }
    if (!generate(arena, argv[1], &out, &err)) {
        (void)fprintf(stderr, "generate-manual: %s\n", err.message);
        return EXIT_ERROR;
    }
    return fputs(buffer_text(&out), stdout) >= 0 && fflush(stdout) == 0 ? EXIT_FINE : EXIT_ERROR;
}
