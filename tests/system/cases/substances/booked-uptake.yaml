# Cells book what they absorb, so the total stays 100, however greedy they are.
# right: all(near(run(k=k).total, 100, 1e-12) and run(k=k).medium < 20 for k in (0.5, 5, 5000))
parameters: {k: 0.5}
space: {size: [10, 10]}
time: {step: 0.1, steps: 200}
contacts: false
substances: {drug: {diffusion: 1, spacing: 1, start: 1}}
types:
  cell: {radius: 0.3, mass: 0, state: {inner: 0}, rules: [{do: "absorb(drug, k * drug, into = inner)"}]}
start: [{add: {cell: 30}}]
measures: {medium: amount(drug), total: amount(drug) + sum(inner)}
