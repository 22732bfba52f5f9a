// A normal distribution that is truncated at two bounds.
#pragma once

typedef struct {
  double low, high;
  double mean, deviation; // before the cut, so the mean may lie outside. A deviation of 0 is a fixed value
} TruncatedNormal;

// The most likely one for a sample within the bounds that has this mean and deviation.
TruncatedNormal truncated_normal_fit(double low, double high, double mean, double deviation);
double truncated_normal_share_below(const TruncatedNormal *normal, double value);
