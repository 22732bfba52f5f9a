// A program that is holon with one more behaviour: the membrane of Hodgkin and Huxley's squid axon. A spike
// needs far shorter steps than the rest of a model does, and the rule language has no loop to take them in.
//
//   cc -O2 neurons.c $(pkg-config --cflags --libs holon) -o neurons
//   mpirun -n 2 ./neurons run neurons.yaml
#include <holon.h>
#include <math.h>

// The voltage in mV, and how far each of three kinds of gate is open. Time is in ms, current in uA/cm^2.
enum { VOLTAGE, M, H, N, VARIABLES };
static const char *const names[VARIABLES] = {"voltage", "m", "h", "n"};

typedef struct {
  double at[VARIABLES];
} Membrane;

// x / (1 - exp(-x)), which is 0 / 0 at 0.
static double ramp(double x) {
  return fabs(x) < 1e-6 ? 1 + x / 2 : x / (1 - holon_maths_exp(-x));
}

static Membrane rates_of(Membrane now, double current) {
  double v = now.at[VOLTAGE], m = now.at[M], h = now.at[H], n = now.at[N];
  double sodium = 120 * m * m * m * h * (v - 50), potassium = 36 * n * n * n * n * (v + 77);
  double leak = 0.3 * (v + 54.4);
  return (Membrane){{
      [VOLTAGE] = current - sodium - potassium - leak,
      [M] = ramp((v + 40) / 10) * (1 - m) - 4 * holon_maths_exp(-(v + 65) / 18) * m,
      [H] = 0.07 * holon_maths_exp(-(v + 65) / 20) * (1 - h) - h / (1 + holon_maths_exp(-(v + 35) / 10)),
      [N] = 0.1 * ramp((v + 55) / 10) * (1 - n) - 0.125 * holon_maths_exp(-(v + 65) / 80) * n,
  }};
}

static Membrane advanced(Membrane from, Membrane rates, double time) {
  for (int k = 0; k < VARIABLES; k++) from.at[k] += time * rates.at[k];
  return from;
}

static Membrane runge_kutta_step(Membrane now, double current, double time) {
  Membrane a = rates_of(now, current), b = rates_of(advanced(now, a, time / 2), current);
  Membrane c = rates_of(advanced(now, b, time / 2), current), d = rates_of(advanced(now, c, time), current);
  for (int k = 0; k < VARIABLES; k++) now.at[k] += time / 6 * (a.at[k] + 2 * b.at[k] + 2 * c.at[k] + d.at[k]);
  return now;
}

static void excite(HolonBlock *block, void *context) {
  (void)context;
  const double *current = holon_block_input(block, "current"), *dt = holon_block_input(block, "dt");
  const double *substeps = holon_block_input(block, "substeps");
  double *state[VARIABLES], *spikes = holon_block_output(block, "spikes");
  for (int k = 0; k < VARIABLES; k++) state[k] = holon_block_output(block, names[k]);

  for (size_t i = 0; i < holon_block_size(block); i++) {
    if (!(substeps[i] >= 1 && substeps[i] <= 1e6)) {
      holon_block_fail(block, "'substeps' must be from 1 to 1,000,000");
      return;
    }
    Membrane now;
    for (int k = 0; k < VARIABLES; k++) now.at[k] = state[k][i];
    for (int count = (int)substeps[i], taken = 0; taken < count; taken++) {
      Membrane next = runge_kutta_step(now, current[i], dt[i] / count);
      spikes[i] += now.at[VOLTAGE] < 0 && next.at[VOLTAGE] >= 0;
      now = next;
    }
    for (int k = 0; k < VARIABLES; k++) state[k][i] = now.at[k];
  }
}

int main(int argc, char **argv) {
  HolonBehaviour *behaviour = holon_behaviour_register("excite", 1, excite, NULL);
  holon_behaviour_add_input(behaviour, "current", HOLON_NUMBER);
  holon_behaviour_add_input(behaviour, "dt", HOLON_NUMBER);
  holon_behaviour_add_input(behaviour, "substeps", HOLON_NUMBER);
  for (int k = 0; k < VARIABLES; k++) holon_behaviour_add_output(behaviour, names[k], HOLON_NUMBER);
  holon_behaviour_add_output(behaviour, "spikes", HOLON_NUMBER);
  return holon_main(argc, argv);
}
