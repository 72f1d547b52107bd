/* The public form of `whois`. */
#include "inspect/claims.h"

static void encode_machine(const struct match *match, const char *id, json *object)
{
    const struct metal_machine *machine = match_machine(match, id);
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
        json_set_nonempty(claim, "cluster",
                          claimant->entry != NULL ? claimant->entry->key : claimant->shoot);
        json_set_string(claim, "state", claimant_verdict(claimant));
        json_set_string(claim, "by", claimant->by);
        json_set_nonempty(claim, "site", claimant->site);
        json_set_nonempty(claim, "garden", claimant->garden);
        json_set_nonempty(claim, "shoot", claimant->shoot);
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

json *lookup_encode(const struct site *site, const struct lookup *lookup)
{
    json *document = json_new_object(site->ctx->arena);
    json_set_string(document, "query", lookup->query.text);
    json *matches = json_ensure_array(document, "matches");
    FOR_EACH (match, lookup->matches)
        encode_match(match, json_append_object(matches));
    json *records = json_ensure_array(document, "records");
    FOR_EACH (mention, lookup->mentions)
        encode_mention(mention, json_append_object(records));
    json_set_strings(document, "warnings", site->unread);
    return document;
}
