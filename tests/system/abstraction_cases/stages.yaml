# A shared process branches on a numbered stage, and on the tail of a skewed variable. Means have neither.
# right: faithful("larvae", "days_fat")
space: {size: [30, 30], periodic: true}
contacts: false
time: {steps: 150}
types:
  insect:
    state: {stage: "one_of(0, 1, 2)", fat: exponential(2), fat_for: 0}
processes:
  development:
    threshold: 1
    rules:
      - {when: stage == 1 and chance(0.012), do: stage = 2}
      - {when: fat > 6, do: fat_for += 1}
start: [{add: {insect: 1500}}]
observers: {sharing: {}}
measures: {larvae: count(stage == 1), days_fat: sum(fat_for)}
