// Draws from the distributions that take more than a formula. Each is exact, takes a bounded time, and is a
// pure function of one uniform fraction, whose bits key any further random numbers. A result is not a number
// if the parameters are outside their ranges.
#pragma once

// Both are finite, and 0 or more. The mean is their product.
double distribution_gamma(double shape, double scale, double fraction);
// The mean is finite, and 0 or more.
double distribution_poisson(double mean, double fraction);
// The trials are a whole number up to 2^53, and the chance is from 0 to 1.
double distribution_binomial(double trials, double chance, double fraction);
