#include "inspect/shoots/whois.h"
#include "cmd/kubectl-teardown/verbs.h"
#include "cmd/kubectl-teardown/view/output.h"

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
        const struct metal_machine *machine = match_machine(match, *id);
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
    struct strings headings = strings_copy(arena, STRINGS("CLUSTER-ID", "CLUSTER", "STATE", "BY"));
    const bool has_gardens = match->claimants.items[0].garden != NULL;
    bool has_unknown = false;
    strings_add(arena, &headings, has_gardens ? "GARDEN" : "");
    FOR_EACH (claimant, match->claimants)
        strings_add(arena, &headings, claimant->site != NULL ? "SITE" : "");
    struct table *table = table_new(arena, headings);
    FOR_EACH (claimant, match->claimants) {
        const struct entry *entry = claimant->entry;
        const bool exists = claimant->shoot != NULL || (entry != NULL && !entry->is_gone);
        has_unknown |= entry == NULL && !exists;
        table_add(table, exists ? COLOUR_NONE : COLOUR_WARNING,
                  STRINGS(claimant->id, entry != NULL ? entry->short_name : claimant->shoot,
                          claimant_verdict(claimant), claimant->by,
                          has_gardens ? claimant->garden : claimant->site, claimant->site));
    }
    table_print(table, stdout);
    if (has_unknown)
        print_line(stdout, COLOUR_DIM, "A cluster that is unknown here may be live elsewhere.");
}

static void print_mentions(const struct context *ctx, const struct lookup *lookup)
{
    struct table *table = table_new(
        ctx->arena, STRINGS("RECORD", "CLUSTER", "STATE", "ID", "ACTION", "REASON", "OUTCOME"));
    FOR_EACH (mention, lookup->mentions) {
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

static void print_text(const struct invocation *invocation, const struct lookup *lookup)
{
    struct arena *arena = invocation->ctx.arena;
    FOR_EACH (match, lookup->matches) {
        if (match != lookup->matches.items)
            putchar('\n');
        print_heading(arena, match, invocation->output == OUTPUT_WIDE);
        print_machines(match);
        print_claimants(arena, match);
    }
    if (lookup->mentions.count == 0)
        return;
    if (lookup->matches.count == 0 && lookup->is_complete)
        print_line(stdout, COLOUR_NONE, "metal-api no longer has %s.", lookup->query.text);
    if (lookup->matches.count > 0 || lookup->is_complete)
        putchar('\n');
    print_mentions(&invocation->ctx, lookup);
}

static enum exit_status run_whois(const struct invocation *invocation, struct error *err)
{
    struct arena *arena = invocation->ctx.arena;
    struct query query;
    struct fleet_lookup found;
    if (!query_parse(arena, invocation->operands.items[0], &query, err))
        return EXIT_USAGE;
    if (!lookup_in_fleet(&invocation->ctx, &invocation->site, query, &found, err))
        return EXIT_ERROR;
    print_warnings(found.site->unread);
    if (!print_structured(invocation->output, lookup_encode(found.site, &found.lookup)))
        print_text(invocation, &found.lookup);
    if (found.missed_a_source) {
        error_set(err, ERROR_UNREACHABLE, "not every site and garden could be read");
        return EXIT_ERROR;
    }
    return lookup_check_found(&found.lookup, err) ? EXIT_FINE : EXIT_ERROR;
}

const struct verb verb_whois = {
    .name = "whois",
    .operands = "IP|NETWORK",
    .least_operands = 1,
    .most_operands = 1,
    .flag_groups = FLAGS_CLUSTER | FLAGS_METAL | FLAGS_OUTPUT | FLAGS_FLEET,
    .summary = "Show which clusters claim an address or a network",
    .description = "Show which clusters claim an address or a network, and whether each is live, "
                   "being deleted, deleted, or unknown here. NETWORK is an id or a CIDR. Teardown "
                   "records that name it are shown too, also once metal-api no longer has it. With "
                   "--site and --garden it knows the clusters of other seeds too.",
    .examples = "# Whose address is this?\nkubectl teardown whois 203.0.113.7\n"
                "# Whose network, with its labels?\nkubectl teardown whois 10.0.16.0/22 -o wide\n"
                "# Also if its shoot is on another seed\nkubectl teardown whois 203.0.113.7 "
                "--garden my-garden\n",
    .run = run_whois,
};
