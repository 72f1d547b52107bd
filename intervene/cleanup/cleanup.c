#include "intervene/cleanup/cleanup.h"

#include "base/file.h"

#define FILE_LIMIT ((size_t)256 << 20)

bool cleanup_read(struct arena *arena, const char *path, struct cleanup *cleanup, struct error *err)
{
    const char *text = NULL;
    *cleanup = (struct cleanup){0};
    return file_read(arena, path, FILE_LIMIT, &text, err) &&
           (reviewed_parse(arena, text, &cleanup->reviewed, err) || WRAP(err, "%s", path));
}

/* A row that someone added may name what another project has. */
static bool look_for_unseen(const struct context *parent, const struct audit *audit,
                            struct cleanup_row *row, struct error *err)
{
    SCOPED_CONTEXT(ctx, parent);
    const char *id = row->reviewed.id;
    struct metal_client *metal = NULL;
    struct metal_ip ip;
    struct metal_network network;
    if (!actuator_connect(audit->actuator, &ctx, audit->access, &metal, err))
        return false;
    if (!(row->reviewed.action == AUDIT_RELEASE
              ? metal_read_network(metal_get_network(metal, id), ctx.arena, &network, err)
              : metal_read_ip(metal_get_ip(metal, id), ctx.arena, &ip, err)) &&
        metal_lost_prefix(ctx.arena, err) == NULL)
        return err->kind == ERROR_NOT_FOUND;
    row->outcome = CLEANUP_REFUSED;
    row->message = "the audit of the row's project does not list it";
    return true;
}

static bool blame_row(struct reviewed_rows rows, struct strings projects, struct error *err)
{
    FOR_EACH (row, rows)
        if (err->kind == ERROR_NOT_FOUND && strings_contain(projects, row->project))
            return WRAP(err, "%s", row->place);
    return false;
}

static void refuse_all(struct arena *arena, struct cleanup *cleanup)
{
    FOR_EACH (row, cleanup->reviewed)
        if (audit_action_writes(row->action))
            VECTOR_PUSH(arena, cleanup->rows,
                        (struct cleanup_row){.reviewed = *row,
                                             .outcome = CLEANUP_REFUSED,
                                             .message = "the row names no project"});
}

bool cleanup_examine(const struct context *ctx, struct audit_request request,
                     struct cleanup *cleanup, struct error *err)
{
    struct audit *audit = &cleanup->audit;
    cleanup->rows = (struct cleanup_rows){0};
    request.projects = reviewed_projects(ctx->arena, cleanup->reviewed);
    if (request.projects.count == 0) {
        refuse_all(ctx->arena, cleanup);
        return true;
    }
    if (!audit_take(ctx, request, audit, err))
        return blame_row(cleanup->reviewed, audit->landscape.projects, err);
    if (!audit_check_whole(audit, err))
        return false;
    cleanup->rows = cleanup_match(
        ctx->arena, cleanup->reviewed,
        (struct fresh_audit){&audit->landscape, audit->rows, audit->records, context_wall(ctx)});
    FOR_EACH (row, cleanup->rows)
        if (row->is_unseen && !look_for_unseen(ctx, audit, row, err))
            return false;
    return true;
}
