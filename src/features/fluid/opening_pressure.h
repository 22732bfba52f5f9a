// The pressure at an opening that is given a flow rate, where the lattice's viscosity is very low.
#pragma once

#include "features/fluid/field.h"

#define LOW_VISCOSITY 0.005

// Collective. The cells at such an opening then have a pressure of their own, which grows with the lattice's
// speed of sound. So this extrapolates from further in. It leaves `pressure` alone if there is no room for
// that.
void opening_pressure_extrapolate(FluidField *field, const Boltzmann *solver, int opening, double *pressure);
