#include "tests/support/home.h"

#include <ftw.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/file.h"
#include "tests/support/check.h"

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    return remove(path);
}

static void remove_tree(void *path)
{
    nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

struct home home_new(struct arena *arena)
{
    char *path = text_format(arena, "%s/home-XXXXXX", text_or(getenv("TMPDIR"), "/tmp"));
    assert_non_null(mkdtemp(path));
    arena_adopt(arena, path, remove_tree);
    struct home home = {arena, path};
    setenv("HOME", path, 1);
    setenv("METAL_TEARDOWN_SERVICE_ACCOUNT_DIR", home_path(home, "serviceaccount"), 1);
    unsetenv("KUBECONFIG");
    unsetenv("KUBERNETES_SERVICE_HOST");
    unsetenv("KUBERNETES_SERVICE_PORT");
    return home;
}

const char *home_path(struct home home, const char *name)
{
    return text_format(home.arena, "%s/%s", home.path, name);
}

const char *home_write(struct home home, const char *name, const char *text)
{
    const char *path = home_path(home, name);
    mkdir(dirname(text_copy(home.arena, path)), 0700);
    FILE *file = fopen(path, "we");
    if (file == NULL || fputs(text, file) < 0 || fclose(file) != 0 || chmod(path, 0700) != 0)
        FAIL_TEST("cannot write %s", path);
    return path;
}

const char *home_read(struct home home, const char *name)
{
    const char *text = NULL;
    MUST(file_read(home.arena, home_path(home, name), 1 << 20, &text, &err));
    return text;
}
