// Aggregates members' values into their group's, and disaggregates the group's changes back to them.
#pragma once

#include "abstraction/groups/groups.h"

// The same in any order of the values, which it may change. There must be one at least.
double pooling_aggregate(Pooling pooling, double *values, size_t count);
// What a member has that had `memory` when the group's value was its base.
double pooling_share(Pooling pooling, Pooled pooled, double memory, uint32_t size);

// Gives the group the aggregate of these members, which are all that it has and are in step with it.
void pooling_gather(Groups *groups, const Agents *agents, int field, Row group, const Row *rows,
                    size_t count);
// Passes the group's change on to these members. The caller then makes its value the base, if they are all.
void pooling_scatter(const Groups *groups, Agents *agents, int field, Row group, const Row *rows,
                     size_t count);
// Takes an owned member out of its group, with its share of every change.
void pooling_release(const Groups *groups, Agents *agents, Row row);
// Turns what agents_load() gave for these owned rows into what they would have if they left now.
void pooling_reveal(const Groups *groups, const Agents *agents, int field, int part, const Row *rows,
                    size_t count, double *values);
