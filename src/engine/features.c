// The list of features: the only place where the core names one.
#include "model/feature.h"

extern Feature patches_feature;
extern Feature data_feature;
extern Feature messages_feature;
extern Feature crowds_feature;
extern Feature traffic_feature;
extern Feature senses_feature;
extern Feature minds_feature;
extern Feature sites_feature;
extern Feature fluid_feature;
extern Feature flows_feature;
extern Feature substances_feature;
extern Feature bonds_feature;
extern Feature links_feature;
extern Feature lineage_feature;
extern Feature norms_feature;
extern Feature keys_feature;
extern Feature order_feature;
extern Feature bodies_feature;
extern Feature groups_feature;
extern Feature spaceless_feature;

// The order is that of hooks, fields and columns, so it is part of a run's checksum. Add new ones before the
// observers. Data has none of those, and comes first since any other's settings may read a table.
// clang-format off
Feature *const FEATURES[] = {
    &patches_feature,
    &data_feature,
    &messages_feature,
    &crowds_feature,
    &traffic_feature,
    &senses_feature,
    &minds_feature,
    &sites_feature,
    &fluid_feature,
    &flows_feature,
    &substances_feature,
    &bonds_feature,
    &links_feature,
    &lineage_feature,
    &norms_feature,
    &keys_feature,
    &order_feature,
    &bodies_feature,
    &groups_feature,
    &spaceless_feature, // last, since it takes the models to which no other has given a space
    NULL,
};
// clang-format on
