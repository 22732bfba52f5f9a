// The agents at the other ends of links and bonds, as sets for queries, and what a query can read of each
// link.
#pragma once

#include "model/model.h"

// A search's variant. For the second, each link is found from one of its ends only.
enum { FROM_EACH_END, FROM_ONE_END };

// The subject of a search, and the index of a node, is a side of links or else a kind of bond. The nodes are
// about the neighbour, and a value's `part` is the variable.
extern const SearchType LINK_SEARCH, BOND_SEARCH;
extern const NodeType LINK_VALUE, LINK_TEST, BOND_TENSION, BOND_TEST;
