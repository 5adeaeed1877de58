#include "report/summary/breakdown.h"

#include "base/order.h"

#include <stdlib.h>

/* Its place in `of_rank`, or SWL_MAP_NONE when memory is out. */
static uint32_t find_tally(struct swl_tallies *tallies, const struct swl_device_name *name)
{
    const struct swl_label *label = name->label->common;
    uint32_t place = swl_map_get(&tallies->by_device, (uintptr_t)name->device, label->index);
    if (place != SWL_MAP_NONE)
        return place;
    place = (uint32_t)tallies->of_rank.count;
    struct swl_name_tally tally = { .label = label, name->device };
    return swl_array_append(&tallies->of_rank, tally) &&
                   swl_map_put(&tallies->by_device, (uintptr_t)name->device, label->index, place)
               ? place
               : SWL_MAP_NONE;
}

static bool take_account(struct swl_tallies *tallies, const struct swl_account *account)
{
    uint32_t place = find_tally(tallies, account->name);
    if (place == SWL_MAP_NONE)
        return false;
    struct swl_name_tally *name = &tallies->of_rank.items[place];
    struct swl_sums *sums = &name->tally.sums;
    swl_sums_merge(sums, &account->sums);
    swl_add(&sums->total_ns, account->sums.keyed_ns);
    swl_add(&sums->category_ns, account->sums.keyed_ns);
    for (size_t i = 0; i < account->arguments.count; i++) {
        const struct swl_argument_tally *argument = &account->arguments.items[i];
        if (argument->work != SWL_NO_WORK)
            swl_work_add(argument->work == SWL_FLOPS ? &sums->flops : &sums->bytes,
                         (struct swl_work){ argument->values.sum,
                                            (int64_t)SWL_MIN(argument->ns, INT64_MAX) });
    }
    return !account->lane->markers.lost ||
           swl_map_put(&tallies->met, account->lane->index, name->label->index, place);
}

static bool take_joint(struct swl_tallies *tallies, const struct swl_device_name *name)
{
    size_t index = name->label->common->index;
    if (!swl_array_reserve(&tallies->joints, index + 1))
        return false;
    struct swl_joint **joint = &tallies->joints.items[index];
    if (*joint || (*joint = calloc(1, sizeof **joint)))
        swl_joint_merge(*joint, name->joint, &tallies->store);
    return *joint;
}

bool swl_tallies_take(struct swl_tallies *tallies, struct swl_ledger *ledger)
{
    for (size_t i = 0; i < ledger->names.count; i++) {
        struct swl_device_name *name = ledger->names.items[i];
        swl_distribution_recount(&name->lengths);
        uint32_t place = find_tally(tallies, name);
        if (place == SWL_MAP_NONE ||
            !swl_distribution_merge(&tallies->of_rank.items[place].tally.lengths, &name->lengths) ||
            (name->joint && !take_joint(tallies, name)))
            return false;
    }
    for (size_t i = 0; i < ledger->accounts.count; i++)
        if (!take_account(tallies, ledger->accounts.items[i]))
            return false;
    return true;
}

static double joint_rate(struct swl_tallies *tallies, const struct swl_label *label,
                         enum swl_work_kind kind, struct swl_work work)
{
    return swl_joint_rate(
        label->index < tallies->joints.capacity ? tallies->joints.items[label->index] : NULL, kind,
        work.amount, &tallies->store);
}

/* Nobody knows a lost marker's name: it may be any that its lane uses. */
static void charge_loss(struct swl_tallies *tallies, const struct swl_lane_summary *lane,
                        struct swl_name_tally *name)
{
    if (lane->lost_uncounted)
        name->tally.sums.lost_at_most = SWL_UNBOUNDED;
    else if (swl_map_get(&tallies->met, lane->lane->index, name->label->index) != SWL_MAP_NONE)
        swl_add(&name->tally.sums.lost_at_most, (int64_t)(lane->lost / 2 + (lane->lost == 1)));
}

static int most_self_time_first(const void *a, const void *b)
{
    const struct swl_row *one = a, *other = b;
    int order = SWL_ORDER(other->figures.sums.self_ns, one->figures.sums.self_ns);
    if (!order)
        order = SWL_ORDER(other->figures.sums.total_ns, one->figures.sums.total_ns);
    return order ? order : SWL_ORDER(one->label->index, other->label->index);
}

/* Gathers the rows of one breakdown. */
struct folder {
    struct swl_breakdown *breakdown;
    struct swl_map by_category;
    SWL_ARRAY(struct swl_name_tally) categories;
};

static struct swl_tally *category_of(struct folder *folder, const struct swl_label *label)
{
    uint32_t index = swl_map_get(&folder->by_category, label->category_index, 0);
    if (index == SWL_MAP_NONE) {
        index = (uint32_t)folder->categories.count;
        struct swl_name_tally *category = swl_array_push(&folder->categories);
        if (!category || !swl_map_put(&folder->by_category, label->category_index, 0, index))
            return NULL;
        category->label = label;
    }
    return &folder->categories.items[index].tally;
}

static bool fill_row(struct swl_row *row, struct swl_name_tally *name)
{
    if (row)
        *row = (struct swl_row){ name->label, swl_tally_figures(&name->tally) };
    swl_distribution_free(&name->tally.lengths);
    return row;
}

static bool fold_name(struct folder *folder, struct swl_name_tally *name)
{
    struct swl_tally *category = category_of(folder, name->label);
    return category && swl_tally_merge(category, &name->tally) &&
           fill_row(swl_array_push(&folder->breakdown->names), name);
}

static bool close_folder(struct folder *folder, bool fine)
{
    struct swl_breakdown *breakdown = folder->breakdown;
    for (size_t i = 0; i < folder->categories.count; i++) {
        struct swl_name_tally *category = &folder->categories.items[i];
        category->tally.sums.total_ns = category->tally.sums.category_ns;
        fine &= fill_row(swl_array_push(&breakdown->categories), category);
    }
    free(folder->categories.items);
    swl_map_free(&folder->by_category);
    swl_array_sort(&breakdown->names, most_self_time_first);
    swl_array_sort(&breakdown->categories, most_self_time_first);
    return fine;
}

static bool combine(struct swl_tallies *tallies, struct swl_name_tally *name)
{
    if (!swl_array_reserve(&tallies->combined, (size_t)name->label->index + 1))
        return false;
    struct swl_name_tally *combined = &tallies->combined.items[name->label->index];
    combined->label = name->label;
    return swl_tally_merge(&combined->tally, &name->tally);
}

bool swl_tallies_fold_device(struct swl_tallies *tallies, const struct swl_lane_summary *lanes,
                             struct swl_breakdown *breakdown)
{
    struct swl_name_tally *names = tallies->of_rank.items;
    for (const struct swl_lane_summary *lane = lanes; lane < lanes + breakdown->lane_count; lane++)
        for (size_t i = 0; (lane->lost || lane->lost_uncounted) && i < tallies->of_rank.count; i++)
            if (names[i].device == breakdown->device)
                charge_loss(tallies, lane, &names[i]);

    struct folder folder = { .breakdown = breakdown };
    bool fine = true;
    for (size_t i = 0; fine && i < tallies->of_rank.count; i++)
        if (names[i].device == breakdown->device)
            fine = combine(tallies, &names[i]) && fold_name(&folder, &names[i]);
    return close_folder(&folder, fine);
}

bool swl_tallies_fold_combined(struct swl_tallies *tallies, struct swl_breakdown *breakdown)
{
    struct folder folder = { .breakdown = breakdown };
    bool fine = true;
    for (size_t i = 0; fine && i < tallies->combined.capacity; i++)
        if (tallies->combined.items[i].label)
            fine = fold_name(&folder, &tallies->combined.items[i]);
    for (size_t i = 0; fine && i < breakdown->names.count; i++) {
        struct swl_row *row = &breakdown->names.items[i];
        row->figures.joint_flops_per_s =
            joint_rate(tallies, row->label, SWL_FLOPS, row->figures.sums.flops);
        row->figures.joint_bytes_per_s =
            joint_rate(tallies, row->label, SWL_BYTES, row->figures.sums.bytes);
    }
    return close_folder(&folder, fine);
}

void swl_tallies_end_rank(struct swl_tallies *tallies)
{
    for (size_t i = 0; i < tallies->of_rank.count; i++)
        swl_distribution_free(&tallies->of_rank.items[i].tally.lengths);
    tallies->of_rank.count = 0;
    swl_map_free(&tallies->by_device);
    swl_map_free(&tallies->met);
}

void swl_tallies_free(struct swl_tallies *tallies)
{
    swl_tallies_end_rank(tallies);
    for (size_t i = 0; i < tallies->combined.capacity; i++)
        swl_distribution_free(&tallies->combined.items[i].tally.lengths);
    for (size_t i = 0; i < tallies->joints.capacity; i++)
        swl_joint_free(tallies->joints.items[i]);
    swl_cover_store_free(&tallies->store);
    free(tallies->joints.items);
    free(tallies->combined.items);
    free(tallies->of_rank.items);
}
