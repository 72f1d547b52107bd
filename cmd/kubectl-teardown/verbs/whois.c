#include "cmd/kubectl-teardown/verbs.h"
#include "cmd/kubectl-teardown/view/output.h"
#include "inspect/claims.h"

/* What one teardown's record says about the resource. */
struct mention {
    const struct entry *entry;
    const struct resource_entry *resource;
};

struct mentions {
    VECTOR_OF(struct mention);
};

static bool is_meant(const struct resource_entry *resource, const struct record *record,
                     struct query query, const struct lookup *lookup)
{
    if (resource->kind != (query.kind == QUERY_ADDRESS ? ITEM_IP : ITEM_NETWORK))
        return false;
    FOR_EACH (match, lookup->matches)
        if (match->network != NULL && text_equal(match->network->id, resource->id))
            return true;
    return text_equal(resource->id, query.text) ||
           (query.kind == QUERY_PREFIX && strings_contain(record->target.node_cidrs, query.text));
}

static struct mentions find_mentions(struct arena *arena, struct roster roster, struct query query,
                                     const struct lookup *lookup)
{
    struct mentions mentions = {0};
    FOR_EACH (entry, roster) {
        if (entry->record == NULL)
            continue;
        FOR_EACH (resource, entry->record->state.ledger.resources)
            if (is_meant(resource, entry->record, query, lookup))
                VECTOR_PUSH(arena, mentions, (struct mention){entry, resource});
    }
    return mentions;
}

/* NULL if it has left the address's network, or could not be read. */
static const struct metal_machine *machine_of(const struct match *match, const char *id)
{
    FOR_EACH (machine, match->machines)
        if (text_equal(machine->id, id))
            return machine;
    return NULL;
}

static void encode_machine(const struct match *match, const char *id, json *object)
{
    const struct metal_machine *machine = machine_of(match, id);
    json_set_string(object, "id", id);
    if (machine == NULL)
        return;
    json_set_nonempty(object, "name", machine->name);
    json_set_string(object, "role", machine->is_firewall ? "firewall" : "machine");
}

static void encode_match(const struct match *match, json *object)
{
    const struct metal_ip *ip = match->ip;
    const struct metal_network *network = match->network;
    json_set_string(object, "kind", item_kind_name(ip != NULL ? ITEM_IP : ITEM_NETWORK));
    json_set_string(object, "id", ip != NULL ? ip->address : network->id);
    json_set_nonempty(object, "name", ip != NULL ? ip->name : network->name);
    json_set_string(object, "projectID", ip != NULL ? ip->project_id : network->project_id);
    json_set_string(object, "endpoint", match->endpoint);
    if (ip != NULL) {
        json_set_string(object, "networkID", ip->network_id);
        json_set_bool(object, "static", ip->is_static);
        json_set_strings(object, "tags", ip->tags);
    } else {
        json_set_strings(object, "prefixes", network->prefixes);
    }
    FOR_EACH (id, match->machine_ids)
        encode_machine(match, *id, json_append_object(json_ensure_array(object, "machines")));
    json *claims = json_ensure_array(object, "claims");
    FOR_EACH (claimant, match->claimants) {
        json *claim = json_append_object(claims);
        json_set_string(claim, "clusterID", claimant->id);
        json_set_nonempty(claim, "cluster", claimant->entry != NULL ? claimant->entry->key : "");
        json_set_string(claim, "state", claimant_state(claimant->entry));
        json_set_string(claim, "by", claimant->by);
    }
}

static void encode_mention(const struct mention *mention, json *object)
{
    const struct record *record = mention->entry->record;
    const struct resource_entry *resource = mention->resource;
    json_set_string(object, "record", record->name);
    json_set_string(object, "cluster", mention->entry->key);
    json_set_string(object, "clusterID", record->target.cluster_id);
    json_set_string(object, "state", claimant_state(mention->entry));
    json_set_string(object, "id", resource->id);
    json_set_string(object, "action", action_name(resource->verdict.action));
    json_set_string(object, "reason", reason_name(resource->verdict.reason));
    json_set_string(object, "outcome", outcome_name(resource->outcome));
    json_set_strings(object, "formerTags", resource->former_tags);
}

static json *encode(const struct site *site, struct query query, const struct lookup *lookup,
                    struct mentions mentions)
{
    json *document = json_new_object(site->ctx->arena);
    json_set_string(document, "query", query.text);
    json *matches = json_ensure_array(document, "matches");
    FOR_EACH (match, lookup->matches)
        encode_match(match, json_append_object(matches));
    json *records = json_ensure_array(document, "records");
    FOR_EACH (mention, mentions)
        encode_mention(mention, json_append_object(records));
    json_set_strings(document, "warnings", site->unread);
    return document;
}

static void print_heading(struct arena *arena, const struct match *match, bool is_wide)
{
    const struct metal_ip *ip = match->ip;
    const struct metal_network *network = match->network;
    if (ip != NULL)
        print_line(stdout, COLOUR_BOLD, "IP %s (%s) in network %s, project %s", ip->address,
                   ip->is_static ? "static" : "ephemeral", ip->network_id, ip->project_id);
    else
        print_line(stdout, COLOUR_BOLD, "Network %s (%s), project %s", network->id,
                   strings_join(arena, network->prefixes, ", "),
                   text_or(network->project_id, "<none>"));
    if (!is_wide)
        return;
    print_line(stdout, COLOUR_NONE, "  name: %s",
               text_or(ip != NULL ? ip->name : network->name, "<none>"));
    print_line(stdout, COLOUR_NONE, "  endpoint: %s", match->endpoint);
    if (ip != NULL)
        FOR_EACH (tag, ip->tags)
            print_line(stdout, COLOUR_NONE, "  tag: %s", *tag);
    else
        FOR_EACH (label, network->labels)
            print_line(stdout, COLOUR_NONE, "  label: %s=%s", label->key, label->value);
}

static void print_machines(const struct match *match)
{
    FOR_EACH (id, match->machine_ids) {
        const struct metal_machine *machine = machine_of(match, *id);
        if (machine != NULL)
            print_line(stdout, COLOUR_NONE, "Used by %s %s (%s).",
                       machine->is_firewall ? "firewall" : "machine", *id,
                       text_or(machine->name, "unnamed"));
        else
            print_line(stdout, COLOUR_NONE, "Tagged for machine %s, which %s.", *id,
                       match->machines_are_unread ? "could not be read"
                                                  : "is no longer in this network");
    }
}

static void print_claimants(struct arena *arena, const struct match *match)
{
    if (match->claimants.count == 0) {
        print_line(stdout, COLOUR_NONE, "%s",
                   match->machines_are_unread  ? "Its cluster is not known."
                   : match->machines.count > 0 ? "No tag of that machine names a cluster."
                                               : "No cluster claims it.");
        return;
    }
    struct table *table = table_new(arena, STRINGS("CLUSTER-ID", "CLUSTER", "STATE", "BY"));
    bool has_unknown = false;
    FOR_EACH (claimant, match->claimants) {
        const struct entry *entry = claimant->entry;
        has_unknown |= entry == NULL;
        table_add(table, entry == NULL || entry->is_gone ? COLOUR_WARNING : COLOUR_NONE,
                  STRINGS(claimant->id, entry != NULL ? entry->short_name : "",
                          claimant_state(entry), claimant->by));
    }
    table_print(table, stdout);
    if (has_unknown)
        print_line(stdout, COLOUR_DIM, "A cluster that is unknown here may be live elsewhere.");
}

static void print_mentions(const struct context *ctx, struct mentions mentions)
{
    struct table *table = table_new(
        ctx->arena, STRINGS("RECORD", "CLUSTER", "STATE", "ID", "ACTION", "REASON", "OUTCOME"));
    FOR_EACH (mention, mentions) {
        const struct resource_entry *resource = mention->resource;
        table_add(table, COLOUR_NONE,
                  STRINGS(mention->entry->record->name, mention->entry->short_name,
                          claimant_state(mention->entry), resource->id,
                          action_name(resource->verdict.action),
                          reason_name(resource->verdict.reason), outcome_name(resource->outcome)));
    }
    print_line(stdout, COLOUR_BOLD, "What Teardown records say:");
    table_print(table, stdout);
}

static void print_text(const struct invocation *invocation, struct query query,
                       const struct lookup *lookup, struct mentions mentions)
{
    struct arena *arena = invocation->ctx.arena;
    FOR_EACH (match, lookup->matches) {
        if (match != lookup->matches.items)
            putchar('\n');
        print_heading(arena, match, invocation->output == OUTPUT_WIDE);
        print_machines(match);
        print_claimants(arena, match);
    }
    if (mentions.count == 0)
        return;
    if (lookup->matches.count == 0 && lookup->is_complete)
        print_line(stdout, COLOUR_NONE, "metal-api no longer has %s.", query.text);
    if (lookup->matches.count > 0 || lookup->is_complete)
        putchar('\n');
    print_mentions(&invocation->ctx, mentions);
}

static enum exit_status run_whois(const struct invocation *invocation, struct error *err)
{
    struct arena *arena = invocation->ctx.arena;
    struct query query;
    struct site *site = NULL;
    if (!query_parse(arena, invocation->operands.items[0], &query, err))
        return EXIT_USAGE;
    if (!site_open(&invocation->ctx, &invocation->site, &site, err))
        return EXIT_ERROR;
    const struct roster roster = roster_take(site);
    const struct lookup lookup = lookup_run(site, roster, query);
    const struct mentions mentions = find_mentions(arena, roster, query, &lookup);
    print_warnings(site->unread);
    if (!print_structured(invocation->output, encode(site, query, &lookup, mentions)))
        print_text(invocation, query, &lookup, mentions);

    if (lookup.matches.count > 0 || (lookup.is_complete && mentions.count > 0))
        return EXIT_FINE;
    if (lookup.is_complete)
        error_set(err, ERROR_NOT_FOUND, "neither metal-api nor a record knows %s", query.text);
    else
        error_set(err, ERROR_UNREACHABLE, "cannot tell whether metal-api has %s", query.text);
    return EXIT_ERROR;
}

const struct verb verb_whois = {
    .name = "whois",
    .operands = "IP|NETWORK",
    .least_operands = 1,
    .most_operands = 1,
    .flag_groups = FLAGS_CLUSTER | FLAGS_METAL | FLAGS_OUTPUT,
    .summary = "Show which clusters claim an address or a network",
    .description = "Show which clusters claim an address or a network, and whether each is live, "
                   "being deleted, deleted, or unknown here. NETWORK is an id or a CIDR. Teardown "
                   "records that name it are shown too, also once metal-api no longer has it.",
    .examples = "# Whose address is this?\nkubectl teardown whois 203.0.113.7\n"
                "# Whose network, with its labels?\nkubectl teardown whois 10.0.16.0/22 -o wide\n",
    .run = run_whois,
};
