/* The name tables of one capture, each as it stood in every epoch. Zeroed, there is none. */
#ifndef SWL_CAPTURE_NAME_TABLES_H
#define SWL_CAPTURE_NAME_TABLES_H

#include "base/array.h"
#include "base/elf.h"
#include "base/map.h"
#include "capture/meta.h"

struct swl_name_tables {
    SWL_ARRAY(struct swl_name_table) tables;
    SWL_ARRAY(struct swl_name_meta) texts; /* of names and of categories */
    struct swl_map places;                 /* in both of those */
};

/* Takes in a parsed record, and keeps its texts in `pool`. False when memory is out. */
bool swl_name_tables_add(struct swl_name_tables *tables, const struct swl_names_meta *meta,
                         const json_t *record, json_t *pool);

/* After the last record, and before the first search. */
void swl_name_tables_sort(struct swl_name_tables *tables);

bool swl_name_tables_find(const struct swl_name_tables *tables, uint32_t device, uint32_t epoch,
                          uint32_t table, uint32_t name, const char **text, const char **category);

/* Replaces each name that is a function's address, such as 0x2f1. False when memory is out. */
bool swl_name_tables_resolve(struct swl_name_tables *tables, const swl_symbols *symbols,
                             json_t *pool);

void swl_name_tables_free(struct swl_name_tables *tables);

#endif
